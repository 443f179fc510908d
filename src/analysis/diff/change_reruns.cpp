#include "analysis/diff/change_reruns.h"

#include "analysis/graph/lasting_paths.h"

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
  for (FieldChange* change : changes) {
    if (change->attribution.writer) continue;
    const auto found = paths.find(change->owner);
    const auto owner = found != paths.end() ? after.objects().object_at(change->owner) : std::nullopt;
    const auto slot = owner ? after.objects().slot_at(*owner, change->slot) : std::nullopt;
    const std::string path = owner && slot ? found->second.to_slot(after, {*owner, *slot}) : "";
    change->rerun = choose_rerun(after, path, obstacle_of(after, *change, path));
  }
}

}  // namespace heapreel::analysis
