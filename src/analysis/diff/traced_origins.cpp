#include "analysis/diff/traced_origins.h"

namespace heapreel::analysis {

TraceAttributor::TraceAttributor(StoreReplay& replay, const State& before, const State& after,
                                 std::vector<Address> owners)
    : after_(after), cover_(after.timeline()->recording(), after.epoch()) {
  replay.run(
      &before, after, {.owners = replay.follow(after.epoch(), {}, std::move(owners))},
      [&](const StoreReplay::Step& step) {
        const bool changes = step.store.old != step.store.value || step.slot.is_new;
        if (!changes && !step.follows_unseen_change) return true;
        if (step.slot.tag == 0) {
          last_changes_.emplace_back();
          step.slot.tag = last_changes_.size();
        }
        std::optional<KeptStore>& last = last_changes_[step.slot.tag - 1];
        last.reset();
        if (changes) last.emplace(step.store, step.names);
        return true;
      },
      [&](const StoreReplay::Ending& ending) {
        accounts_[ending.owner.address + ending.slot.offset] = {ending.outcome, ending.slot.tag};
      });
}

std::optional<Attribution> TraceAttributor::who_wrote(const hotspot::Slot& slot) const {
  using Outcome = StoreReplay::Outcome;
  const auto account = accounts_.find(slot.address);
  if (account == accounts_.end() || (account->second.tag == 0 && account->second.outcome == Outcome::kExplained))
    return std::nullopt;
  const auto [outcome, tag] = account->second;
  const format::IndexEntry& epoch = after_.timeline()->recording().entry(after_.epoch());
  const std::optional<KeptStore> last = tag == 0 ? std::nullopt : last_changes_[tag - 1];
  if (!last || outcome == Outcome::kUnexplained) return Attribution{.reason = reason_for_untraced_change(epoch)};
  const Attribution found{Certainty::kExact, last->write(after_.epoch(), after_.object_layout())};
  if (outcome == Outcome::kRaced) return found.doubted(kRacedReason);
  if (outcome == Outcome::kCannotTell)
    return found.doubted("a collection hides whether this is the object that was stored");
  return epoch.lost_stores == 0 ? found : found.doubted("later stores may have been lost, as the log was full");
}

Attribution TraceAttributor::review(const hotspot::Object& owner, const hotspot::Slot& slot, Attribution other) const {
  if (!cover_.covers(owner, slot)) return other;
  return other.doubted(reason_for_untraced_change(after_.timeline()->recording().entry(after_.epoch())));
}

}  // namespace heapreel::analysis
