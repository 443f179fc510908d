#include "preload/trace/chunk_packer.h"

#include <thread>

namespace heapreel::preload {
namespace {

constexpr uint64_t kLargestStoreLog = 256 << 20;
constexpr uint64_t kNameLogSize = 64 << 20;
// So that a ring holds several epochs beside their pages.
constexpr uint64_t kLogsInRing = 8;
constexpr size_t kLongestQueue = 8;
constexpr size_t kMostSpareChunks = 16;
// Waking a thread costs more than packing a small chunk.
constexpr size_t kQueueWorthWaking = 3;

}  // namespace

TraceLogs::TraceLogs() : capacity(kLargestStoreLog), names(kNameLogSize), stores(capacity) {}

void TraceLogs::start_over(uint64_t max_size) {
  capacity = max_size == 0 ? kLargestStoreLog : std::min(kLargestStoreLog, max_size / kLogsInRing);
  names.start_over(kNameLogSize);
  stores.start_over(capacity);
}

ChunkPacker::ChunkPacker(TraceLogs& logs, SiteTable& sites, ClassCatalog& classes, TraceClock& clock, Wake& wake)
    : logs_(logs), sites_(sites), classes_(classes), clock_(clock), wake_(wake) {}

void ChunkPacker::start() {
  std::thread([this] {
    pthread_setname_np(pthread_self(), "heapreel-trace");
    for (Lock lock(mutex_);;) {
      if (!queue_.empty()) {
        pack_next(lock);
      } else if (!clock_.has_soloist()) {
        is_asleep_ = true;
        has_work_.wait(lock);
        is_asleep_ = false;
      } else if (has_work_.wait_for(lock, std::chrono::nanoseconds(TraceClock::kLongestSoloNs)) ==
                 std::cv_status::timeout) {
        clock_.end_solo();
      }
    }
  }).detach();
}

std::unique_ptr<RawChunk> ChunkPacker::fresh_chunk(uint32_t capacity) {
  if (const Lock lock(mutex_); capacity == format::kMaxChunkEntries && !spare_chunks_.empty()) {
    std::unique_ptr<RawChunk> chunk = std::move(spare_chunks_.back());
    spare_chunks_.pop_back();
    return chunk;
  }
  return std::make_unique<RawChunk>(capacity);
}

void ChunkPacker::submit(std::unique_ptr<RawChunk> chunk) {
  Lock lock(mutex_);
  queue_.push_back(std::move(chunk));
  if (queue_.size() >= kQueueWorthWaking) has_work_.notify_one();
  if (queue_.size() > kLongestQueue) pack_next(lock);
}

void ChunkPacker::begin_solo(TraceClock::Stamps& stamps) {
  const Lock lock(mutex_);
  clock_.begin_solo(stamps);
  if (is_asleep_) has_work_.notify_one();
}

void ChunkPacker::drain() {
  Lock lock(mutex_);
  while (!queue_.empty()) pack_next(lock);
  has_packed_.wait(lock, [&] { return packing_ == 0; });
}

bool ChunkPacker::pack(RawChunk& chunk, format::ChunkEncoder& encoder) {
  const std::span entries(chunk.entries.get(), chunk.header.count);
  chunk.header.earlier_ns = chunk.earlier_tick == 0 ? 0 : clock_.scale().to_ns(chunk.earlier_tick);
  encoder.encode(entries, clock_.scale(), chunk.notes.bytes(), chunk.header);
  const auto define = [&](const format::EntryKind& kind) {
    return sites_.define(kind.site, epoch_, logs_.names) && classes_.define(kind.owner_class, epoch_, logs_.names) &&
           classes_.define(kind.value_class, epoch_, logs_.names);
  };
  const bool wanted_cut = wants_cut();
  const bool is_logged = std::ranges::all_of(encoder.kinds(), define) && logs_.stores.put(chunk.header);
  if (!wanted_cut && wants_cut()) wake_.post();
  return is_logged;
}

void ChunkPacker::pack_next(Lock& lock) {
  std::unique_ptr<RawChunk> chunk = std::move(queue_.front());
  queue_.pop_front();
  std::unique_ptr<format::ChunkEncoder> encoder;
  if (!spare_encoders_.empty()) {
    encoder = std::move(spare_encoders_.back());
    spare_encoders_.pop_back();
  }
  ++packing_;
  bool is_logged = false;
  const uint32_t count = chunk->header.count;
  try {
    lock.unlock();
    if (!encoder) encoder = std::make_unique<format::ChunkEncoder>();
    is_logged = pack(*chunk, *encoder);
    chunk->notes = {};
    lock.lock();
    spare_encoders_.push_back(std::move(encoder));
    if (chunk->capacity == format::kMaxChunkEntries && spare_chunks_.size() < kMostSpareChunks)
      spare_chunks_.push_back(std::move(chunk));
  } catch (const std::exception&) {
    // Memory ran out, which counts as a loss.
    if (!lock) lock.lock();
  }
  (is_logged ? packed_stores_ : lost_stores_) += count;
  if (--packing_ == 0) has_packed_.notify_all();
}

void ChunkPacker::end_epoch(format::IndexEntry& counts) {
  const Lock lock(mutex_);
  counts.traced_stores += std::exchange(packed_stores_, 0);
  counts.lost_stores += std::exchange(lost_stores_, 0);
  ++epoch_;
}

}  // namespace heapreel::preload
