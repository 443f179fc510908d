#include "analysis/history/instance_steps.h"

#include "analysis/history/state_entries.h"

namespace heapreel::analysis {

InstanceSteps::InstanceSteps(const State& anchor, const InstanceField& field, uint64_t first_epoch)
    : tracker_(anchor, field, first_epoch),
      traced_(anchor.timeline(), tracker_),
      watched_(anchor.timeline()->recording(), tracker_),
      fleeting_(anchor.timeline()->recording()) {}

bool InstanceSteps::advance() {
  attributor_.reset();
  if (!tracker_.advance()) return false;
  cover_.emplace(tracker_.now().timeline()->recording(), epoch());
  traced_.start();
  stores_ = &traced_;
  has_had_traced_stores_ |= traced_.has_stores();
  if (traced_.has_stores()) return true;
  stores_ = &watched_;
  watched_.start();
  return true;
}

const HistoryEntry* InstanceSteps::next_store() {
  const InstanceStore* store = next_logged();
  return store != nullptr ? store->entry : nullptr;
}

void InstanceSteps::visit_state_changes(EntryVisitor visit) {
  for_each_unexplained([&](const Difference& difference, hotspot::Value value) {
    visit(entry_of(difference, value));
    return true;
  });
}

void InstanceSteps::for_each_unexplained(FunctionRef<bool(const Difference&, hotspot::Value)> visit) const {
  tracker_.for_each_difference([&](const Difference& difference) {
    if (stores_->accounts_for(difference.owner)) return true;
    const auto slot = tracker_.slot_in(tracker_.now(), difference.owner);
    const auto value = slot ? tracker_.now().objects().read(*slot) : std::nullopt;
    return !value || visit(difference, *value);
  });
}

HistoryEntry InstanceSteps::entry_of(const Difference& difference, hotspot::Value value) {
  const State& now = tracker_.now();
  const auto event = difference.old_value ? HistoryEntry::Event::kChanged : HistoryEntry::Event::kFirstSeen;
  HistoryEntry entry = entry_at(now, event, difference.evidence);
  entry.field = tracker_.field().name;
  entry.owner = difference.owner;
  entry.instance = tracker_.instance_at({}, difference.owner);
  const auto owner = now.objects().object_at(difference.owner);
  const auto slot = tracker_.slot_in(now, difference.owner);
  if (!owner || !slot) return entry;
  entry.value = slot_view(now, value, *slot);
  if (difference.old_value) entry.old_value = slot_view(*tracker_.before(), *difference.old_value, *slot);

  if (tracker_.before() == nullptr) {
    entry.attribution.reason = "it was so when the recording began";
  } else {
    if (!attributor_) attributor_.emplace(now, fleeting_);
    entry.attribution = attributor_->who_wrote(*owner, *slot);
  }
  const bool was_traced = difference.old_value && !entry.after_gap && cover_->covers(*owner, *slot);
  if (was_traced) entry.attribution = entry.attribution.doubted(reason_for_change_with_no_store(now, difference.owner));
  if (entry.cause() == HistoryEntry::Cause::kUnknown)
    entry.rerun = was_traced ? choose_rerun(now, "", Obstacle::kUnprobed) : tracker_.rerun_for(entry);
  return entry;
}

}  // namespace heapreel::analysis
