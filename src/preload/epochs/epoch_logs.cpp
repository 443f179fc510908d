#include "preload/epochs/epoch_logs.h"

namespace heapreel::preload {
namespace {

// Logs take address space up front, and memory only as they fill.
constexpr uint64_t kUsualLogSize = 64 << 20;
constexpr uint64_t kWatchLogSize = 256 << 20;

}  // namespace

EpochLogs::EpochLogs(const protocol::RecorderOptions& options, uint64_t heap_size, MarkRules& rules)
    : writes(options.exact ? 4 * kUsualLogSize + heap_size / 2 : kUsualLogSize),
      collections(kUsualLogSize),
      moves(kUsualLogSize + heap_size / 16),
      mark_rules(rules) {}

RecordLog& EpochLogs::make_watch_log() {
  if (!watch_storage_) watches_ = &watch_storage_.emplace(kWatchLogSize);
  return *watches_;
}

void EpochLogs::hand_over(const Gate::Closed& /*closed*/, snapshot::Job& job) {
  job.writes = writes.hand_over();
  job.collections = collections.hand_over();
  job.moves = moves.hand_over();
  job.allocations = allocations;
  if (RecordLog* const log = watches_) job.watches = log->hand_over();
}

void EpochLogs::drop_committed() {
  for (RecordLog* log : {&writes, &collections, &moves, watches_.load()}) {
    if (log != nullptr) log->drop_committed();
  }
  if (Tracer* const present = tracer) present->drop_committed();
}

}  // namespace heapreel::preload
