#pragma once

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/address.h"
#include "base/mapping.h"

namespace heapreel {

// One bit for each page of the heap. After construction it is safe in the handler and the child.
// Ranges are page aligned and inside the heap.
class PageBitmap {
 public:
  explicit PageBitmap(AddressRange heap, Mapping::Sharing sharing = Mapping::Sharing::kPrivate)
      : heap_(heap), storage_((heap.size() / kPageSize + 63) / 64 * sizeof(uint64_t), sharing) {}

  // Bits change atomically, so threads may set and clear them side by side.
  bool test(Address address) const {
    return heap_.contains(address) && (word(word_index(address)) & bit(address)) != 0;
  }
  bool test_and_set(Address address) {
    return (atomic(word_index(address)).fetch_or(bit(address)) & bit(address)) != 0;
  }
  void set(AddressRange range) {
    for_each_word(range, [&](size_t index, uint64_t mask) { atomic(index).fetch_or(mask); });
  }
  void clear(AddressRange range) {
    for_each_word(range, [&](size_t index, uint64_t mask) { atomic(index).fetch_and(~mask); });
  }

  // Whole bitmaps are combined a word at a time, through a function from a word's index to its value.
  uint64_t word(size_t index) const { return atomic(index).load(std::memory_order_relaxed); }
  uint64_t operator()(size_t index) const { return word(index); }

  // Not atomic. Words that stay the same are not written, which after a fork would fault.
  void assign(const auto& word_at) {
    for (size_t index = 0; index < words_.size(); ++index) {
      if (const uint64_t value = word_at(index); value != word(index))
        atomic(index).store(value, std::memory_order_relaxed);
    }
  }

  // Visits each longest run of pages in `within` whose bits `word_at` sets.
  void for_each_run(const auto& word_at, AddressRange within, const auto& visit) const {
    Address begin;
    for_each_word(within, [&](size_t index, uint64_t mask) {
      const uint64_t bits = word_at(index) & mask;
      for (uint64_t edges = bits ^ (bits << 1 | (begin ? 1 : 0)); edges != 0; edges &= edges - 1) {
        const Address page = heap_.begin + (index * 64 + std::countr_zero(edges)) * kPageSize;
        if (begin) visit(AddressRange{begin, page});
        begin = begin ? Address() : page;
      }
    });
    if (begin) visit(AddressRange{begin, within.end});
  }

  void for_each_run(const auto& visit) const { for_each_run(*this, heap_, visit); }

  uint64_t count_runs(const auto& word_at, AddressRange within) const {
    uint64_t runs = 0;
    for_each_run(word_at, within, [&](AddressRange) { ++runs; });
    return runs;
  }

  uint64_t count(AddressRange within) const {
    uint64_t pages = 0;
    for_each_run(*this, within, [&](AddressRange run) { pages += run.size() / kPageSize; });
    return pages;
  }
  uint64_t count() const { return count(heap_); }

  std::span<const uint64_t> words() const { return words_; }

 private:
  size_t word_index(Address address) const { return (address - heap_.begin) / kPageSize / 64; }
  uint64_t bit(Address address) const { return uint64_t{1} << (address - heap_.begin) / kPageSize % 64; }
  std::atomic_ref<uint64_t> atomic(size_t index) const { return std::atomic_ref(words_[index]); }

  void for_each_word(AddressRange range, const auto& visit) const {
    if (range.empty()) return;
    const size_t first = word_index(range.begin);
    const size_t last = word_index(range.end - kPageSize);
    for (size_t index = first; index <= last; ++index) {
      uint64_t mask = ~uint64_t{0};
      if (index == first) mask &= 0 - bit(range.begin);
      if (index == last) mask &= bit(range.end - kPageSize) * 2 - 1;
      visit(index, mask);
    }
  }

  AddressRange heap_;
  Mapping storage_;
  std::span<uint64_t> words_ = storage_.as<uint64_t>();
};

}  // namespace heapreel
