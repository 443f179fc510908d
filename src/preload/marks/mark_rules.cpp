#include "preload/marks/mark_rules.h"

#include "protocol/trace_pattern.h"

namespace heapreel::preload {
namespace {

// A suite's first tests initialise many classes at once.
constexpr uint64_t kInitialisersInBurst = 200;
constexpr uint64_t kNsPerInitialiser = 100'000'000;

}  // namespace

MarkRule::MarkRule(Kind rule_kind, protocol::MarkPattern rule_pattern, uint32_t position)
    : kind(rule_kind),
      pattern(std::move(rule_pattern)),
      index(position),
      rate(kind == Kind::kTests ? MarkRate(kInitialisersInBurst, kNsPerInitialiser) : MarkRate()) {}

bool MarkRule::admit() {
  if (rate.admit()) return true;
  skipped.fetch_add(1, std::memory_order_relaxed);
  return false;
}

MarkRules::MarkRules() : records_(kMostRules * 2 * protocol::TracePattern::kMaxLength) {}

MarkRule* MarkRules::add(MarkRule::Kind kind, protocol::MarkPattern pattern) {
  for (const auto& known : all()) {
    if (known->kind == kind && known->pattern.typed == pattern.typed)
      return known->is_wanted.exchange(true) ? nullptr : known.get();
  }
  if (count_ == rules_.size()) throw Error("at most " + std::to_string(kMostRules - 2) + " places can cut marks");
  rules_[count_] = std::make_unique<MarkRule>(kind, std::move(pattern), count_);
  return rules_[count_++].get();
}

std::vector<MarkRule*> MarkRules::add(const protocol::RecorderOptions& options) {
  using protocol::MarkPattern;
  using Kind = MarkRule::Kind;
  std::vector<MarkRule*> added = {add(Kind::kUncaught, {})};
  for (const auto& text : options.mark_throws) added.push_back(add(Kind::kThrow, MarkPattern::parse_exception(text)));
  for (const auto& text : options.mark_ats) added.push_back(add(Kind::kEntry, MarkPattern::parse_method(text)));
  if (options.tests) added.push_back(add(Kind::kTests, {}));
  std::erase(added, nullptr);
  return added;
}

void MarkRules::forget() {
  for (const auto& rule : all()) {
    rule->skipped = 0;
    if (rule->kind != MarkRule::Kind::kUncaught) rule->is_wanted = rule->has_matched = false;
  }
}

format::Bytes MarkRules::describe(const format::Requester& requester) {
  format::BufferSink sink(records_.as<char>());
  if (requester.thread_id != 0) sink.put(requester);
  for (const auto& rule : all()) {
    if (!rule->is_wanted || (rule->kind == MarkRule::Kind::kUncaught && rule->skipped == 0)) continue;
    sink.put(format::MarkRule{rule->kind, rule->pattern.typed, rule->has_matched, rule->skipped});
  }
  return sink.bytes();
}

}  // namespace heapreel::preload
