#pragma once

#include <condition_variable>

#include "base/wake.h"
#include "format/files.h"
#include "format/write/chunk_encoder.h"
#include "preload/stores/record_log.h"
#include "preload/trace/class_catalog.h"
#include "preload/trace/site_table.h"
#include "preload/trace/trace_clock.h"

namespace heapreel::preload {

struct TraceLogs {
  TraceLogs();
  // Empties them. `max_size` is the ring's, or 0.
  void start_over(uint64_t max_size);

  uint64_t capacity;
  RecordLog names;
  RecordLog stores;
};

// Entries as a thread logged them, with times in ticks.
struct RawChunk {
  explicit RawChunk(uint32_t room) : capacity(room), entries(new format::TraceEntry[room]) {}

  format::TraceChunk header;  // Up to `count`.
  uint64_t earlier_tick = 0;
  const uint32_t capacity;
  std::unique_ptr<format::TraceEntry[]> entries;
  format::StringSink notes;
};

// Compresses chunks into the epoch's log on a thread of its own. When that falls behind, the program's threads do their
// own, so that stores are lost only once the log is full. For any thread.
class ChunkPacker {
 public:
  // `wake` is posted when the log is half full.
  ChunkPacker(TraceLogs& logs, SiteTable& sites, ClassCatalog& classes, TraceClock& clock, Wake& wake);
  // From then on it must live as long as the process.
  void start();

  std::unique_ptr<RawChunk> fresh_chunk(uint32_t capacity);
  void submit(std::unique_ptr<RawChunk> chunk);
  // As TraceClock::begin_solo(). The packer's thread ends it once it has nothing to do.
  void begin_solo(TraceClock::Stamps& stamps);
  // Returns once all that was submitted is in the log.
  void drain();

  bool wants_cut() const { return logs_.stores.room() < logs_.capacity / 2; }
  // Once drained. Adds the epoch's counts.
  void end_epoch(format::IndexEntry& counts);

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Lets go of the lock meanwhile.
  void pack_next(Lock& lock);
  bool pack(RawChunk& chunk, format::ChunkEncoder& encoder);

  TraceLogs& logs_;
  SiteTable& sites_;
  ClassCatalog& classes_;
  TraceClock& clock_;
  Wake& wake_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_packed_;
  std::deque<std::unique_ptr<RawChunk>> queue_;
  std::vector<std::unique_ptr<RawChunk>> spare_chunks_;
  std::vector<std::unique_ptr<format::ChunkEncoder>> spare_encoders_;
  bool is_asleep_ = false;  // With no time limit.
  int packing_ = 0;
  uint64_t epoch_ = 1;
  uint64_t packed_stores_ = 0;
  uint64_t lost_stores_ = 0;
};

}  // namespace heapreel::preload
