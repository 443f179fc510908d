#pragma once

#include <algorithm>
#include <map>

#include "analysis/state/state.h"

namespace heapreel::analysis {

// An object in each of two states.
using AddressPair = std::pair<Address, Address>;

// Cuts two heaps into tiles, of which a few fit in the cache of decompressed pages. Work on pairs of objects must go
// tile by tile: in any other order, such as that of hashes, each object costs a decompression.
class Tiling {
 public:
  using Tile = std::pair<uint64_t, uint64_t>;

  // One tile holds everything.
  Tiling() = default;
  Tiling(const State& one, const State& other)
      : bytes_(std::max(std::max(one.used_bytes(), other.used_bytes()) / kTilesPerHeap, kLeastBytes)) {}

  Tile tile_of(AddressPair pair) const { return {pair.first.value / bytes_, pair.second.value / bytes_}; }

  void sort(std::vector<AddressPair>& pairs) const {
    if (bytes_ == UINT64_MAX) return;
    std::sort(pairs.begin(), pairs.end(), [&](AddressPair one, AddressPair other) {
      return std::pair(one.first.value / bytes_, one.second) < std::pair(other.first.value / bytes_, other.second);
    });
  }

 private:
  static constexpr uint64_t kTilesPerHeap = 12;
  static constexpr uint64_t kLeastBytes = 2 << 20;

  uint64_t bytes_ = UINT64_MAX;
};

// Work that waits for its tile's turn. The tiles take turns in a circle, and each gives its newest work first.
template <class Work>
class TiledQueue {
 public:
  explicit TiledQueue(Tiling tiling) : tiling_(tiling) {}

  // Whether it is in the tile whose turn it is.
  bool is_at_hand(AddressPair pair) const { return tiling_.tile_of(pair) == current_; }

  void add(AddressPair pair, Work work) {
    (is_at_hand(pair) ? at_hand_ : waiting_[tiling_.tile_of(pair)]).push_back(work);
  }

  std::optional<Work> take() {
    if (at_hand_.empty()) {
      if (waiting_.empty()) return std::nullopt;
      auto next = waiting_.lower_bound(current_);
      if (next == waiting_.end()) next = waiting_.begin();
      current_ = next->first;
      at_hand_ = std::move(waiting_.extract(next).mapped());
    }
    const Work work = at_hand_.back();
    at_hand_.pop_back();
    return work;
  }

 private:
  Tiling tiling_;
  Tiling::Tile current_;
  std::vector<Work> at_hand_;
  std::map<Tiling::Tile, std::vector<Work>> waiting_;
};

}  // namespace heapreel::analysis
