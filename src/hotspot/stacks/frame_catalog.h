#pragma once

#include <atomic>

#include "base/hash.h"
#include "hotspot/stacks/stack_walker.h"

namespace heapreel::hotspot {

// Gives each place in a method a key, and defines it with a Frame record when it first appears. Names are copied at
// once, while the method is on a stack and its class cannot unload. Safe in the handler, on many threads at a time.
class FrameCatalog {
 public:
  // Forgetting a key only repeats its definition, so a fixed table will do. It must start out zeroed.
  using SeenKeys = std::span<uint64_t>;

  FrameCatalog(const Metadata& metadata, SeenKeys seen) : metadata_(metadata), seen_(seen) {}

  static uint64_t key_of(const Metadata& metadata, const JavaFrame& frame, uint64_t generation) {
    const std::array<uint64_t, 4> identity = {frame.method.value, metadata.fingerprint(frame.method),
                                              static_cast<uint64_t>(frame.bci), static_cast<uint64_t>(frame.tier)};
    return heapreel::hash(format::as_bytes(std::span(identity)), generation) | 1;
  }

  // Change `generation` when classes may have been unloaded, or when `sink` begins a new stream.
  // Gives 0 if the sink is full.
  uint64_t key_for(const JavaFrame& frame, uint64_t generation, format::RecordSink& sink) const {
    const uint64_t key = key_of(metadata_, frame, generation);
    const std::atomic_ref slot(seen_[(key >> 1) % seen_.size()]);
    if (slot.load(std::memory_order_relaxed) == key) return key;

    std::array<char, 1024> buffer;
    NameBuffer names(buffer);
    format::Frame definition = metadata_.describe(frame.method, frame.bci, names);
    definition.key = key;
    definition.tier = frame.tier;
    if (!sink.put(definition)) return 0;
    slot.store(key, std::memory_order_relaxed);
    return key;
  }

 private:
  const Metadata& metadata_;
  SeenKeys seen_;
};

}  // namespace heapreel::hotspot
