#pragma once

#include <unistd.h>

#include <array>
#include <atomic>
#include <memory>

#include "format/watch_records.h"
#include "preload/marks/mark_rate.h"
#include "preload/pages/raw_syscall.h"
#include "protocol/recorder_options.h"
#include "protocol/trace_pattern.h"

namespace heapreel::preload {

inline constexpr const char* kConditionMark = "when";

// One --mark-when.
struct Condition {
  Condition(std::string typed, uint64_t since)
      : text(std::move(typed)), parsed(protocol::MarkCondition::parse(text)), since_ns(since) {}

  // Whether it holds after the store and did not before. `before` is null if the path led nowhere. Safe in the handler.
  bool is_made_true(const format::WatchedValue* before, const format::WatchedValue& after) const;

  const std::string text;
  const protocol::MarkCondition parsed;
  const uint64_t since_ns;
  mutable std::atomic<uint64_t> skipped_marks = 0;
};

// Every --mark-when, and the rate that their marks share. One thread adds them; the rest is safe in the handler.
class MarkConditions {
 public:
  // Null if it is there already. Throws Error.
  const Condition* add(const std::string& text, uint64_t since_ns);
  std::span<const std::unique_ptr<Condition>> all() const { return std::span(conditions_).first(count_); }

  // Between two recordings. Old probes may still point to them.
  void forget();

  // Whether a mark may be cut for it now. If not, that is counted.
  bool admit(const Condition& condition);

  // A watch cannot cut from the handler, so it asks the recorder's thread.
  void request_mark() { requester_ = own_thread_id(); }
  // The thread that asked.
  pid_t take_request() { return requester_.exchange(0); }
  bool is_requested() const { return requester_ != 0; }
  // Keeps the storing thread, for a short time at most, until the cut is about to stop it. Not at the gate.
  void await_request_taken() const;

 private:
  std::array<std::unique_ptr<Condition>, protocol::kMaxTraces> conditions_;
  std::atomic<size_t> count_ = 0;
  std::vector<std::unique_ptr<Condition>> forgotten_;
  MarkRate rate_;
  std::atomic<pid_t> requester_ = 0;
};

}  // namespace heapreel::preload
