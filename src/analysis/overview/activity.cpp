#include "analysis/overview/activity.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/overview/epoch_list.h"
#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

ActivityStep sum_up_epochs(const format::Recording& recording, uint64_t first, uint64_t last) {
  ActivityStep step{first, recording.entry(last)};
  for (uint64_t epoch = first; epoch <= last; ++epoch) {
    const format::IndexEntry& entry = recording.entry(epoch);
    if (const auto pages = dirtied_pages(entry)) {
      step.dirty_pages += *pages;
      ++step.measured_epochs;
    }
    step.collections += collections_in(recording, epoch);
    step.longest_pause_ns = std::max(step.longest_pause_ns, entry.pause_ns);
    if (entry.has(format::IndexEntry::kCoarsened)) ++step.coarsened;
    if (epoch == recording.epochs().front().epoch) continue;
    if (entry.has(format::IndexEntry::kBase)) ++step.whole_saves;
    if (!entry.has(format::IndexEntry::kAfterGap)) continue;
    if (step.gaps++ == 0) step.gap_begin_ns = recording.entry(epoch - 1).time_ns;
    step.gap_end_ns = entry.time_ns;
  }
  return step;
}

std::vector<TimedCollection> longest_collections_first(const format::Recording& recording, const Progress& progress) {
  std::vector<TimedCollection> all;
  ProgressMeter meter(progress, "reading collections", recording.epochs().size() - 1, 1);
  for (const format::IndexEntry& entry : recording.epochs().subspan(1)) {
    const std::string records = recording.stream(entry.epoch, format::Stream::kCollections);
    format::for_each<format::Collection>(records, [&](const format::Collection& each) {
      // Such a record only says that objects may have moved: in a gap, or in a collection that was not announced.
      if (each.start_ns == each.end_ns && each.used_before == 0) return;
      all.push_back({each, each.end_ns - std::min(each.start_ns, each.end_ns)});
    });
    meter.advance(1);
  }
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.pause_ns > b.pause_ns; });
  return all;
}

}  // namespace

std::vector<const TimedMark*> Activity::notable_marks(size_t limit) const {
  std::vector<const TimedMark*> notable;
  for (const std::vector<TimedMark>* marks : {&new_marks, &repeated_marks}) {
    const size_t taken = std::min(limit - notable.size(), marks->size());
    for (size_t index = 0; index < taken; ++index) notable.push_back(&(*marks)[index * marks->size() / taken]);
  }
  return notable;
}

Activity activity_of(const format::Recording& recording, const EpochGroups& groups, size_t mark_prefix,
                     const Progress& progress) {
  Activity activity{.start = recording.epochs().front(), .collections = longest_collections_first(recording, progress)};
  for (uint64_t group = 0; group < groups.count(); ++group) {
    activity.steps.push_back(sum_up_epochs(recording, groups.first_epoch(group), groups.last_epoch(group)));
  }
  std::unordered_set<std::string> used;
  for (const format::IndexEntry& entry : recording.epochs()) {
    for (std::string& name : recording.marks(entry.epoch)) {
      auto& marks = used.insert(name.substr(0, mark_prefix)).second ? activity.new_marks : activity.repeated_marks;
      marks.push_back({entry.epoch, entry.time_ns, std::move(name)});
    }
  }
  return activity;
}

}  // namespace heapreel::analysis
