#include "analysis/history/state_entries.h"

#include "analysis/state/reachability.h"

namespace heapreel::analysis {

std::optional<Evidence> change_between(const State& before, const State& now, const Identity& identity,
                                       hotspot::Value earlier, hotspot::Value later) {
  const auto changed_if = [](bool changed) { return changed ? std::optional(Evidence::kExact) : std::nullopt; };
  if (!earlier.is_reference() || !later.is_reference()) return changed_if(earlier != later);

  const ValueView one = view_of(before, earlier, {.depth = 0});
  const ValueView other = view_of(now, later, {.depth = 0});
  // A Date can go from a value to its fields and back.
  const bool is_mutable = one.is_mutable || other.is_mutable;
  if ((one.kind != other.kind && !is_mutable) || one.type != other.type) return Evidence::kExact;
  if (one.kind == ValueView::Kind::kBroken) return changed_if(earlier != later);
  if (one.kind != ValueView::Kind::kUnopened && one.kind != ValueView::Kind::kHolder && !is_mutable)
    return changed_if(one.text != other.text || one.primitive != other.primitive);

  const Counterpart found = identity.forward(earlier.address());
  if (found.address == later.address()) return std::nullopt;
  // Matching leaves out what is only weakly held, so its silence says nothing about such an object.
  if (found.evidence != Evidence::kExact && !reachable_objects(before).contains(earlier.address())) return std::nullopt;
  return found.evidence;
}

ValueView slot_view(const State& state, hotspot::Value value, const hotspot::Slot& slot) {
  const ValueView view = view_of(state, value, {.depth = 0}, &slot);
  return view.is_mutable ? view_of(state, value, {.depth = 0, .raw = true}, &slot) : view;
}

HistoryEntry entry_at(const State& state, HistoryEntry::Event event, Evidence evidence) {
  const uint64_t epoch = state.epoch();
  const format::IndexEntry& indexed = state.timeline()->recording().entry(epoch);
  return {.event = event,
          .epoch = epoch,
          .time_ns = indexed.time_ns,
          .after_gap = indexed.has(format::IndexEntry::kAfterGap),
          .at_safepoint = !indexed.has(format::IndexEntry::kOutsideSafepoint),
          .evidence = evidence};
}

}  // namespace heapreel::analysis
