#include "analysis/overview/recording_summary.h"

#include "analysis/leaks/allocation_sites.h"
#include "analysis/overview/epoch_list.h"
#include "format/read/ending_reader.h"
#include "format/write/recording_directory.h"

namespace heapreel::analysis {
namespace {

std::vector<std::string> arguments_of(const format::Run& run) {
  std::vector<std::string> arguments;
  for (format::Bytes rest = run.command; !rest.empty();) {
    arguments.emplace_back(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(rest.size(), arguments.back().size() + 1));
  }
  return arguments;
}

}  // namespace

RecordingSummary summarize(const format::Recording& recording) {
  RecordingSummary summary{.run = recording.run(),
                           .command = arguments_of(recording.run()),
                           .compressed_oops = recording.object_layout().compressed_oops,
                           .format_version = recording.format_version(),
                           .stored_bytes = recording.stored_bytes(),
                           .complete = recording.complete()};
  summary.live =
      !summary.complete && format::inspect_directory(recording.path()) == format::DirectoryState::kLiveRecording;
  summary.ending = read_ending(recording, summary.live);
  summary.watches = summarize_watches(recording);
  summary.trace = summarize_trace(recording);
  summary.has_allocation_samples = has_allocation_samples(recording);
  summary.mark_rules = mark_rules_of(recording);

  const auto epochs = recording.epochs();
  if (epochs.empty()) return summary;
  summary.last_at_safepoint = !epochs.back().has(format::IndexEntry::kOutsideSafepoint);
  summary.kept_epochs = epochs.size();
  summary.dropped_epochs = epochs.front().epoch;
  summary.first_kept_ns = epochs.front().time_ns;
  summary.duration_ns = epochs.back().time_ns;
  summary.collections = epochs.back().collections;
  for (const format::IndexEntry& entry : epochs) {
    if (entry.cause == format::Cause::kOutOfMemory) summary.out_of_memory_epoch = entry.epoch;
    if (entry.has(format::IndexEntry::kAfterGap)) ++summary.gaps;
    summary.seen_collections += collections_in(recording, entry.epoch);
    if (entry.put_off_ns != 0) ++summary.put_off_epochs;
    if (entry.has(format::IndexEntry::kCoarsened)) ++summary.coarsened_epochs;
    summary.put_off_ns += entry.put_off_ns;
    summary.unlogged_pages += entry.unlogged_pages;
    summary.trapped_stores += entry.trapped_stores;
  }
  return summary;
}

}  // namespace heapreel::analysis
