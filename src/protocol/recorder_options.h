#pragma once

// HEAPREEL_OPTIONS: how `record`, the wrapper script and users tell the library what to do.

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace heapreel::protocol {

inline constexpr const char* kOptionsVariable = "HEAPREEL_OPTIONS";
inline constexpr size_t kMaxWatches = 256;
inline constexpr size_t kMaxTraces = 256;  // And as many of each kind of mark.

struct RecorderOptions {
  std::string output = "heapreel-%p.reel";
  std::chrono::nanoseconds interval = std::chrono::seconds(1);
  uint64_t max_size = 0;      // In bytes; 0 for no limit.
  uint32_t overhead_ppm = 0;  // In millionths of the program's CPU; 0 for no limit.
  bool force = false;
  bool exact = false;
  bool self_check = false;
  bool at_gc = false;
  bool paused = false;
  bool tests = false;
  bool allocations = false;
  std::vector<std::string> watches;      // Each is a WatchPath.
  std::vector<std::string> traces;       // Each is a TracePattern.
  std::vector<std::string> mark_whens;   // Each is a MarkCondition.
  std::vector<std::string> mark_throws;  // Each is a MarkPattern, as are the next.
  std::vector<std::string> mark_ats;

  // Each ignores what it has already. They throw Error.
  void add_watch(const std::string& path);
  void add_trace(const std::string& pattern);
  // Adds the watch that it needs, if it needs one.
  void add_mark_when(const std::string& condition);
  void add_mark_throw(const std::string& class_name);
  void add_mark_at(const std::string& method);
  // The same for all the lists of `more`, and for its --tests.
  void add_probes_of(const RecorderOptions& more);

  // Reads "key=value,key", in which a backslash escapes the next character. Later keys win, but for
  // those of the lists, which add up. Throws Error.
  static RecorderOptions parse(std::string_view text);
  std::string to_string() const;

  // `output` with %p replaced by the pid, and %% by a percent sign.
  std::string output_for(int pid) const;

  bool operator==(const RecorderOptions&) const = default;
};

// An `output` that names just this path.
std::string literal_output(std::string_view path);

// Reads "0", or a number and one of the units ms, s, m and h. Throws Error.
std::chrono::nanoseconds parse_interval(std::string_view text);

// Reads "0", or a number and one of the units K, M, G and T, which are powers of 1024. Throws Error.
uint64_t parse_size(std::string_view text);

// Reads a share from "1%" to "100%", and gives millionths. Throws Error.
uint32_t parse_overhead(std::string_view text);
// The reverse, as in "2.5%".
std::string overhead_text(uint32_t ppm);

}  // namespace heapreel::protocol
