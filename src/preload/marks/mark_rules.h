#pragma once

#include <array>
#include <memory>

#include "base/mapping.h"
#include "format/records.h"
#include "preload/marks/mark_rate.h"
#include "protocol/mark_pattern.h"
#include "protocol/recorder_options.h"

namespace heapreel::preload {

// One reason to cut from the program's code. Each has a rate of its own, so that one storm silences no other.
struct MarkRule {
  using Kind = format::MarkRule::Kind;

  MarkRule(Kind rule_kind, protocol::MarkPattern rule_pattern, uint32_t position);

  // Whether a state may be cut for it now. If not, that is counted.
  bool admit();

  const Kind kind;
  const protocol::MarkPattern pattern;  // Empty for uncaught exceptions and for tests.
  const uint32_t index;
  std::atomic<bool> is_wanted = true;  // By this recording. Hooks in old code keep its index.
  std::atomic<bool> has_matched = false;
  std::atomic<uint64_t> skipped = 0;
  MarkRate rate;  // For tests, of the states after classes are initialised.
};

// One thread adds rules, and any may use them.
class MarkRules {
 public:
  MarkRules();

  // Returns those that are new. Throws Error.
  std::vector<MarkRule*> add(const protocol::RecorderOptions& options);
  std::span<const std::unique_ptr<MarkRule>> all() const { return std::span(rules_).first(count_); }
  // Between two recordings. Only that for uncaught exceptions is still wanted.
  void forget();

  // Stream::kMarks for a cut. It lasts until the next call, and allocates nothing.
  format::Bytes describe(const format::Requester& requester);

 private:
  static constexpr size_t kMostRules = 2 * protocol::kMaxTraces + 2;

  MarkRule* add(MarkRule::Kind kind, protocol::MarkPattern pattern);

  std::array<std::unique_ptr<MarkRule>, kMostRules> rules_;
  std::atomic<size_t> count_ = 0;
  Mapping records_;
};

}  // namespace heapreel::preload
