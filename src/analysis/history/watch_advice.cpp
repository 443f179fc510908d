#include "analysis/history/watch_advice.h"

#include <fmt/format.h>

#include "analysis/objects/names.h"

namespace heapreel::analysis {

// A path that leads nowhere now is spelled as it was in the state before.
std::string WatchAdvice::for_watch(const std::string& text) const {
  const auto& destination = tracker_.now.destination ? tracker_.now.destination : tracker_.before.destination;
  return destination ? destination->for_watch(text) : text;
}

std::string WatchAdvice::path_for(uint64_t key) {
  const Path& path = subject_.path;
  const Sighting& now = tracker_.now;
  if (subject_.elements > 1) {
    const auto first = static_cast<uint64_t>(path.steps.back().index.number);
    return for_watch(
        fmt::format("{}[{}..{}]", path.before(path.steps.size() - 1), first, first + subject_.elements - 1));
  }
  if (!path.address && !now.slots.are_fields()) {
    // An array's length changes only with the array.
    return for_watch(now.destination && !now.destination->links.empty() ? now.destination->links.back().text
                                                                        : path.text);
  }
  const auto& owner = now.slots.owner();
  const auto slot = now.slots.slot(key);
  if (!owner || !slot) return "";
  if (!path.address) return path.text + (slot->field != nullptr ? "." : "") + slot_name(*owner, *slot);
  if (std::exchange(renewed_in_, now.state->epoch()) != now.state->epoch()) renew_path(*owner);
  return to_owner_ ? to_owner_->to_slot(*now.state, {*owner, *slot}) : "";
}

bool WatchAdvice::still_leads_to(const hotspot::Object& owner) const {
  if (!to_owner_) return false;
  const char* rest = to_owner_->end == LastingPath::End::kListElements ? ".elementData" : "";
  const auto end = try_evaluate(*tracker_.now.state, Path::parse(to_owner_->class_name + to_owner_->steps + rest));
  if (!end) return false;
  return owner.address ==
         (to_owner_->end == LastingPath::End::kMapEntry ? end->links.back().owner.address : end->value.address());
}

void WatchAdvice::renew_path(const hotspot::Object& owner) {
  if (still_leads_to(owner)) return;
  to_owner_.reset();
  // A search may read much of the heap, so past a budget they get rarer and rarer.
  constexpr uint64_t kBudgetBytes = 1 << 30;
  if (!std::has_single_bit(++epochs_in_need_) && epochs_in_need_ * tracker_.now.state->used_bytes() > kBudgetBytes)
    return;
  std::optional<EarlierState> earlier;
  if (tracker_.before.state) earlier.emplace(EarlierState{*tracker_.before.state, tracker_.identity()});
  auto paths = find_lasting_paths(*tracker_.now.state, {owner.address}, earlier);
  if (!paths.empty()) to_owner_ = std::move(paths.begin()->second);
}

}  // namespace heapreel::analysis
