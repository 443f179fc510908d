#include "analysis/diff/traced_origins.h"

namespace heapreel::analysis {

TraceAttributor::TraceAttributor(StoreReplay& replay, const State& before, const State& after,
                                 std::vector<Address> owners)
    : after_(after), cover_(after.timeline()->recording(), after.epoch()) {
  replay.start(&before, after, {.owners = replay.follow(after.epoch(), {}, std::move(owners))});
  while (const StoreReplay::Step* step = replay.next()) {
    last_changes_.resize(std::max<size_t>(last_changes_.size(), step->slot.number));
    LastChange& last = last_changes_[step->slot.number - 1];
    if (step->store->old != step->store->value || step->slot.is_new) {
      last = {KeptStore(*step->store, *step->names)};
    } else if (step->follows_unseen_change) {
      last = {.is_unseen = true};
    }
  }
  replay.finish([&](const StoreReplay::Ending& ending) {
    accounts_[ending.owner.address + ending.slot.offset] = {ending.outcome, ending.slot.number};
  });
}

std::optional<Attribution> TraceAttributor::who_wrote(const hotspot::Slot& slot) const {
  using Outcome = StoreReplay::Outcome;
  const auto account = accounts_.find(slot.address);
  if (account == accounts_.end()) return std::nullopt;
  const Outcome outcome = account->second.outcome;
  const auto& [last, is_unseen] = last_changes_[account->second.number - 1];
  if (!last && !is_unseen && outcome == Outcome::kExplained) return std::nullopt;
  const format::IndexEntry& epoch = after_.timeline()->recording().entry(after_.epoch());
  if (!last || outcome == Outcome::kUnexplained) return Attribution{.reason = reason_for_untraced_change(epoch)};
  const Attribution found{Certainty::kExact, last->write(after_.epoch(), after_.object_layout())};
  if (outcome == Outcome::kRaced) return found.doubted(kRacedReason);
  if (outcome == Outcome::kCannotTell)
    return found.doubted("a collection hides whether this is the object that was stored");
  return epoch.lost_stores == 0 ? found : found.doubted("later stores may have been lost, as the log was full");
}

Attribution TraceAttributor::review(const hotspot::Object& owner, const hotspot::Slot& slot, Attribution other) const {
  if (!cover_.covers(owner, slot)) return other;
  return other.doubted(reason_for_change_with_no_store(after_, owner.address));
}

}  // namespace heapreel::analysis
