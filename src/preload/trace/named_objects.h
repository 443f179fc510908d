#pragma once

#include <jni.h>

#include <vector>

#include "base/mapping.h"
#include "format/moves.h"
#include "hotspot/vm/vm.h"

namespace heapreel::preload {

// The objects that traced stores have named, which must be followed through collections, and are never kept alive.
//
// A full collection leaves no forwarding pointers, and no JNI call can be made in a pause. So weak references are made
// beforehand, and are lent to these objects for the length of each pause by writing to their slots.
class NamedObjects {
 public:
  explicit NamedObjects(const hotspot::Vm& vm);

  // While no pause is followed. The first does nothing if they are there.
  void make_references(JNIEnv* env);
  void delete_references(JNIEnv* env);

  // On any thread that is inside a probe, or in a pause.
  void add(Address object) {
    const uint64_t bit = (object - heap_.begin) / kWordSize;
    if (bit >= heap_.size() / kWordSize) return;
    const std::atomic_ref word(words_[bit / 64]);
    if ((word.load(std::memory_order_relaxed) >> bit % 64 & 1) != 0) return;
    if (word.fetch_or(uint64_t{1} << bit % 64) != 0) return;
    const std::atomic_ref block(blocks_[bit / 64 / kWordsPerBlock]);
    if (block.load(std::memory_order_relaxed) == 0) block.store(1, std::memory_order_relaxed);
  }

  // The rest is for when no probe can run.

  void begin_pause(std::span<const format::Space> spaces);
  // As they were when the pause began, in address order.
  std::span<const Address> before_pause() const { return before_; }
  // Of those that a weak reference held, gives the survivors in that order, with their new addresses.
  void for_each_held(FunctionRef<void(Address from, Address to)> visit) const;
  // `moves` are the pause's moves of objects born since the last state, in address order.
  void end_pause(std::span<const format::Space> after, std::span<const format::Move> moves, bool has_moved_objects);

  // Once a state holds them, they are kept only while that leaves room for others.
  void note_state();
  // Their addresses can no longer be trusted.
  void forget();

 private:
  static constexpr size_t kWordsPerBlock = 512;

  void for_each_word(FunctionRef<void(size_t index, uint64_t& word)> visit);

  const AddressRange heap_;
  const bool is_tested_release_;
  Mapping word_memory_;
  Mapping block_memory_;
  const std::span<uint64_t> words_ = word_memory_.as<uint64_t>();  // A bit for each word of the heap.
  const std::span<uint8_t> blocks_ = block_memory_.as<uint8_t>();  // Whether a block of them has any.
  std::vector<jweak> references_;
  bool has_emptied_references_ = false;  // Only a pause can, as the collector must not be looking.
  std::vector<Address> before_;
  std::vector<Address> held_;  // By references_, in that order.
};

}  // namespace heapreel::preload
