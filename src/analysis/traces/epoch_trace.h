#pragma once

#include <deque>
#include <functional>

#include "analysis/traces/instant.h"
#include "analysis/traces/trace_names.h"
#include "base/function_ref.h"
#include "format/read/chunk_decoder.h"

namespace heapreel::analysis {

// One entry of the trace. Addresses are as of its count of collections.
struct TracedStore {
  const TracedSite* site = nullptr;
  const TracedClass* owner_class = nullptr;
  const TracedClass* value_class = nullptr;  // Null for a primitive and for null.
  Address owner;                             // For a static field, its class's mirror.
  uint64_t offset = 0;                       // Of the slot, in the owner.
  uint32_t index = 0;
  uint32_t collections = 0;
  hotspot::Value value;
  hotspot::Value old;
  uint64_t time_ns = 0;
  uint64_t earlier_ns = 0;  // The store was made between this time and that.
  uint64_t stack = 0;       // For TraceNames::stack().
  uint32_t lane = 0;
  uint32_t thread_id = 0;
  uint64_t ordinal = 0;   // In its lane and epoch.
  uint64_t order_ns = 0;  // As `time_ns`, but it never falls within a lane.
  // These two last while the store is being visited.
  std::string_view thread;
  format::TraceReferent content;

  // Whether it is its platform thread's first in the epoch.
  bool opens_lane() const { return ordinal == 0; }
  Instant instant(uint64_t epoch) const { return {epoch, collections, order_ns, lane, ordinal}; }
  format::WatchedValue noted_value() const;
};

// Which stores are wanted. Each test that is set must pass. The first two spare the work of unpacking.
struct StoreFilter {
  std::function<bool(const TracedSite&, const TracedClass& owner)> kind;
  // The objects' addresses at a count of collections, in order.
  std::function<std::span<const Address>(uint32_t collections)> owners;
  std::function<bool(const TracedStore&)> store;
};

// The traced stores of one epoch, still packed. Every method may throw DamageError.
class EpochTrace {
 public:
  struct Chunk : format::TraceChunk {
    uint64_t first_ordinal = 0;
    // The bounds of its stores' `order_ns`. Each chunk has its own scale of time, so neighbours can overlap a little.
    uint64_t floor_ns = 0;
    uint64_t ceiling_ns = 0;
  };

  EpochTrace(const format::Recording& recording, uint64_t epoch);

  uint64_t epoch() const { return epoch_; }
  const std::shared_ptr<const TraceNames>& names() const { return names_; }
  // By lane, and in order.
  const std::map<uint32_t, std::vector<Chunk>>& chunks() const { return chunks_; }

  // The wanted stores of one platform thread, in order.
  class Lane {
   public:
    Lane(const EpochTrace& trace, std::span<const Chunk> chunks, const StoreFilter& filter)
        : trace_(&trace), filter_(&filter), chunks_(chunks) {}

    // Null at the end.
    const TracedStore* head() const { return next_ < stores_.size() ? &stores_[next_] : nullptr; }
    // Null unless it is unpacked already.
    const TracedStore* ahead(size_t distance) const {
      return next_ + distance < stores_.size() ? &stores_[next_ + distance] : nullptr;
    }
    // The texts of the last head stay valid until the call after this one.
    void advance();

   private:
    friend class EpochTrace;
    void unpack(const Chunk& chunk);

    const EpochTrace* trace_;
    const StoreFilter* filter_;
    std::span<const Chunk> chunks_;
    size_t next_chunk_ = 0;
    std::vector<TracedStore> stores_;
    size_t next_ = 0;
    std::vector<char> notes_;
    std::vector<char> earlier_notes_;
  };

  // Each that has a head. They borrow this object and the filter.
  std::vector<Lane> lanes(const StoreFilter& filter) const { return open_lanes(filter, SIZE_MAX); }
  // The same, with no more than each lane's first chunk.
  std::vector<Lane> lane_starts(const StoreFilter& filter) const { return open_lanes(filter, 1); }
  // Lane by lane, which is quicker than in order of time.
  void for_each(const StoreFilter& filter, FunctionRef<void(const TracedStore&)> visit) const;

 private:
  void put_in_order(std::vector<Chunk>& lane) const;
  std::vector<Lane> open_lanes(const StoreFilter& filter, size_t most_chunks) const;

  uint64_t epoch_;
  uint64_t begin_ns_ = 0;
  uint64_t end_ns_;
  bool compressed_oops_;
  std::shared_ptr<const TraceNames> names_;
  std::deque<std::string> blocks_;
  std::map<uint32_t, std::vector<Chunk>> chunks_;
  mutable format::ChunkDecoder decoder_;
};

// The wanted stores of all threads, in order of time.
class StoreMerge {
 public:
  // Borrows both.
  StoreMerge(const EpochTrace& trace, const StoreFilter& filter);

  // Null at the end. Valid until the next call.
  const TracedStore* next();
  // A later store of the last one's thread, or null.
  const TracedStore* ahead(size_t distance) const { return current_ ? lanes_[*current_].ahead(distance) : nullptr; }
  // The next store of another thread than the last one's, if `wanted` takes one.
  const TracedStore* find_head(FunctionRef<bool(const TracedStore&)> wanted) const;
  // Whether `wanted` takes any unpacked store of another thread that may have been made by `time_ns`.
  bool has_rival(uint64_t time_ns, FunctionRef<bool(const TracedStore&)> wanted) const;
  // Leaves out a store that find_head() gave. Its texts last until the next call of this or of next().
  void skip(const TracedStore& head);

 private:
  bool is_later(size_t one, size_t other) const;

  std::vector<EpochTrace::Lane> lanes_;
  std::vector<size_t> waiting_;  // A heap of the lanes that have a head, but for the current one.
  std::optional<size_t> current_;
};

}  // namespace heapreel::analysis
