#include "analysis/diff/change_reruns.h"

#include "analysis/graph/lasting_paths.h"
#include "analysis/traces/trace_summary.h"

namespace heapreel::analysis {
namespace {

Obstacle obstacle_of(const State& after, const FieldChange& change, const std::string& path) {
  if (!after.timeline() || !change.epoch) return Obstacle::kNotLogged;
  const format::Recording& recording = after.timeline()->recording();
  if (recording.entry(*change.epoch).has(format::IndexEntry::kAfterGap)) return Obstacle::kStopped;
  const std::string watches = '\0' + std::string(recording.run().watches);
  const bool is_watched = !path.empty() && watches.find('\0' + path + '\0') != std::string::npos;
  return is_watched ? Obstacle::kWatchGap : Obstacle::kNotLogged;
}

}  // namespace

void advise_reruns(const State& before, const State& after, const Identity& identity,
                   std::span<FieldChange* const> changes) {
  std::unordered_set<Address> owners;
  for (const FieldChange* change : changes) {
    if (!change->attribution.writer) owners.insert(change->owner);
  }
  const auto paths = find_lasting_paths(after, std::move(owners), EarlierState{before, identity});
  std::map<uint64_t, TraceCover> covers;
  for (FieldChange* change : changes) {
    if (change->attribution.writer) continue;
    const auto found = paths.find(change->owner);
    const auto owner = after.objects().object_at(change->owner);
    const auto slot = owner ? after.objects().slot_at(*owner, change->slot) : std::nullopt;
    const std::string path = owner && slot && found != paths.end() ? found->second.to_slot(after, {*owner, *slot}) : "";
    Obstacle obstacle = obstacle_of(after, *change, path);
    if (obstacle == Obstacle::kNotLogged && after.timeline() && owner && slot) {
      const uint64_t epoch = change->epoch.value_or(after.epoch());
      const TraceCover& cover = covers.try_emplace(epoch, after.timeline()->recording(), epoch).first->second;
      if (cover.covers(*owner, *slot)) obstacle = Obstacle::kUnprobed;
    }
    change->rerun = choose_rerun(after, path, obstacle, slot ? slot->field : nullptr);
  }
}

}  // namespace heapreel::analysis
