#pragma once

#include "dap/arguments.h"
#include "dap/steps.h"

namespace heapreel::dap {

// A client may set breakpoints before it says which recording to open, so each is kept as it was asked for.
class Breakpoints {
 public:
  enum class Kind : uint8_t {
    kData,
    kTyped,  // A function breakpoint, since an editor lets one type its name: a path, and perhaps a comparison.
    kLine,
  };

  // Replaces those of that kind, or of that source file. `state` is null before the launch. Gives their statuses.
  Json set(Kind kind, const Arguments& request, const State* state, int line_base);
  // At the launch. Gives the statuses of all.
  Json resolve_all(const State& state, int line_base);

  struct Hit {
    Stop stop;
    std::vector<uint64_t> ids;
    bool is_on_line = false;
  };
  std::optional<Hit> next_hit(const Stop& from, Direction direction, Steps& steps) const;
  bool has_any_verified() const;

 private:
  struct Breakpoint {
    uint64_t id = 0;
    Kind kind{};
    std::string target;  // A data id, what was typed, or a file.
    uint64_t line = 0;   // From 1.
    std::string condition;
    bool has_extras = false;  // A hit count or a log message.

    std::string problem = "no recording is open yet";  // Empty once it is verified.
    std::optional<analysis::ChangeQuery> query;
    std::vector<analysis::StackFrame> sites;  // The traced stores on its line.
  };

  void resolve(Breakpoint& breakpoint, const State& state);
  void find_sites(Breakpoint& breakpoint, const format::Recording& recording);
  static Json status_of(const Breakpoint& breakpoint, int line_base);
  static std::optional<Stop> next_stop(const Breakpoint& breakpoint, const Stop& from, Direction direction,
                                       uint64_t last_epoch, Steps& steps);

  std::vector<Breakpoint> breakpoints_;
  uint64_t last_id_ = 0;
  // By file and line, and then by class. Read when the first line needs them.
  std::optional<std::map<std::pair<std::string, int>, std::map<std::string, analysis::StackFrame>>> traced_lines_;
};

}  // namespace heapreel::dap
