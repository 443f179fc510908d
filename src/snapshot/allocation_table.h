#pragma once

#include <atomic>

#include "base/mapping.h"
#include "format/allocation_records.h"

namespace heapreel::snapshot {

// The sampled objects, as the recorder keeps them for its children. One thread at a time changes it, and a fork may
// come at any point of that.
class AllocationTable {
 public:
  static constexpr size_t kMostSamples = 1 << 18;
  static constexpr size_t kMostFrames = 24;

  struct Sample {
    // A weak JNI reference, by which the VM follows the object through every collection. Null in an entry that is free.
    // It is set last, and cleared first.
    std::atomic<void*> reference;
    uint64_t bytes;
    uint64_t time_ns;
    uint32_t frame_count;
    std::array<uint32_t, kMostFrames> frames;  // From add_frame().

    // Null once the object has been collected.
    Address object() const;
  };

  AllocationTable();

  // Those that have ever been used.
  std::span<Sample> samples() const { return samples_.as<Sample>().first(sample_count_); }
  // Null if there is no room.
  Sample* add_sample();
  void note_taken() { ++taken_; }
  // Once all are free. The frames stay.
  void start_over() { sample_count_ = taken_ = 0; }
  // Gives its key, or 0 if there is no room.
  uint32_t add_frame(format::Frame frame);

  // In the child. Unless `afresh`, it writes nothing if the last child's records still hold.
  void write(bool afresh, format::RecordSink& sink) const;

 private:
  struct FrameEntry {
    format::Bytes record;
    bool is_written;  // Only in a child.
  };

  Mapping samples_;
  Mapping frames_;
  Mapping frame_records_;
  Mapping last_written_;  // A hash.
  std::atomic<size_t> sample_count_ = 0;
  uint32_t frame_count_ = 0;
  size_t frame_bytes_ = 0;
  uint64_t taken_ = 0;
};

}  // namespace heapreel::snapshot
