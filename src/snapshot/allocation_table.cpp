#include "snapshot/allocation_table.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "memory/live_memory.h"

namespace heapreel::snapshot {
namespace {

constexpr size_t kMostPlaces = 1 << 18;
constexpr size_t kPlaceBytes = 32 << 20;

}  // namespace

Address AllocationTable::Sample::object() const {
  // The low bits of a reference tell its kind.
  const Address slot(Address::of(reference.load()).value & ~uint64_t{3});
  return slot ? Address(memory::LiveMemory::word_at(slot)) : Address();
}

AllocationTable::AllocationTable()
    : samples_(kMostSamples * sizeof(Sample)),
      frames_(kMostPlaces * sizeof(FrameEntry)),
      frame_records_(kPlaceBytes),
      last_written_(sizeof(uint64_t), Mapping::Sharing::kWithChildren) {}

AllocationTable::Sample* AllocationTable::add_sample() {
  return sample_count_ < kMostSamples ? &samples_.as<Sample>()[sample_count_++] : nullptr;
}

uint32_t AllocationTable::add_frame(format::Frame frame) {
  format::BufferSink sink(frame_records_.as<char>().subspan(frame_bytes_));
  frame.key = frame_count_ + 1;
  if (frame.key == kMostPlaces || !sink.put(frame)) return 0;
  frame_bytes_ += sink.bytes().size();
  frames_.as<FrameEntry>()[++frame_count_] = {sink.bytes()};
  return frame_count_;
}

void AllocationTable::write(bool afresh, format::RecordSink& sink) const {
  uint64_t digest = 1;
  for (const Sample& sample : samples()) {
    const std::array<uint64_t, 2> identity = {sample.object().value, sample.time_ns};
    if (identity[0] != 0) digest = hash(format::as_bytes(std::span(identity)), digest);
  }
  if (std::exchange(last_written_.as<uint64_t>()[0], digest) == digest && !afresh) return;

  sink.put(format::AllocationSampling{taken_});
  for (const Sample& sample : samples()) {
    if (!sample.object()) continue;
    std::array<uint64_t, kMostFrames> keys;
    for (uint32_t index = 0; index < sample.frame_count; ++index) {
      FrameEntry& frame = frames_.as<FrameEntry>()[keys[index] = sample.frames[index]];
      char* const out = std::exchange(frame.is_written, true) ? nullptr : sink.reserve(frame.record.size());
      if (out != nullptr) std::ranges::copy(frame.record, out);
    }
    sink.put(format::AllocationSample{sample.object(), sample.bytes, sample.time_ns,
                                      format::as_bytes(std::span(keys.data(), sample.frame_count))});
  }
}

}  // namespace heapreel::snapshot
