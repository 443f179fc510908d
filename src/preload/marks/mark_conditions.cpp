#include "preload/marks/mark_conditions.h"

#include <algorithm>

#include "base/clock.h"
#include "hotspot/literal_order.h"

namespace heapreel::preload {
namespace {

constexpr uint64_t kRequestPollNs = 200'000;
constexpr int kMostRequestPolls = 500;
// For the recorder's thread to get from the request to the safepoint.
constexpr uint64_t kSafepointLeadNs = 5'000'000;

}  // namespace

bool Condition::is_made_true(const format::WatchedValue* before, const format::WatchedValue& after) const {
  const auto holds = [&](const format::WatchedValue& value) {
    const auto order = hotspot::compare_noted(value, parsed.comparison.literal);
    return order && parsed.comparison.is_satisfied_by(*order);
  };
  return holds(after) && (before == nullptr || !holds(*before));
}

const Condition* MarkConditions::add(const std::string& text, uint64_t since_ns) {
  if (std::ranges::any_of(all(), [&](const auto& known) { return known->text == text; })) return nullptr;
  if (count_ == conditions_.size()) throw Error("at most " + std::to_string(count_) + " conditions can cut marks");
  conditions_[count_] = std::make_unique<Condition>(text, since_ns);
  return conditions_[count_++].get();
}

void MarkConditions::forget() {
  for (auto& condition : std::span(conditions_).first(count_.exchange(0))) forgotten_.push_back(std::move(condition));
  requester_ = 0;
}

bool MarkConditions::admit(const Condition& condition) {
  if (rate_.admit()) return true;
  ++condition.skipped_marks;
  return false;
}

void MarkConditions::await_request_taken() const {
  if (!is_requested()) return;
  const timespec poll = to_timespec(kRequestPollNs);
  for (int polls = 0; polls < kMostRequestPolls && is_requested(); ++polls) nanosleep(&poll, nullptr);
  const timespec lead = to_timespec(kSafepointLeadNs);
  nanosleep(&lead, nullptr);
}

}  // namespace heapreel::preload
