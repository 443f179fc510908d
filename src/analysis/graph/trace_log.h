#pragma once

#include <algorithm>
#include <utility>

#include "analysis/graph/slot_code.h"
#include "analysis/state/large_vector.h"
#include "hotspot/objects/object_reader.h"

namespace heapreel::analysis {

// Objects, each followed by its edges, in the order of a trace. Takes a word for each, and one more for an object whose
// size is not that of the last of its class.
class TraceLog {
 public:
  enum class Reading : uint8_t { kKeep, kFree };

  explicit TraceLog(const format::HeapLayout& heap) {
    if (!heap.spaces.empty()) range_ = {heap.spaces.front().range.begin.page_floor(), heap.spaces.back().range.end};
    if (range_.size() / kWordSize >> (64 - kPayloadShift) != 0)
      throw Error("cannot trace a heap that spans over 2 TiB");
  }

  void add_object(const hotspot::Object& object, uint32_t type_number) {
    if (type_number >= sizes_.size()) {
      if (type_number > kTagMask) throw Error("cannot trace a heap with over 16 million classes");
      sizes_.resize(type_number + 1);
    }
    const uint32_t words = std::min<uint64_t>(object.size / kWordSize, UINT32_MAX);
    if (std::exchange(sizes_[type_number], words) != words) add(kSize, type_number, words);
    add(kObject, type_number, (object.address - range_.begin) / kWordSize);
  }
  // Leaves out a target at which no object can be.
  void add_edge(Address target, SlotCode slot) {
    if (!range_.contains(target) || target.value % kWordSize != 0) return;
    add(kEdge, slot, (target - range_.begin) / kWordSize);
    ++edges_;
  }
  uint64_t edges() const { return edges_; }

  // Calls `on_object(address, type_number, words)` and `on_edge(target, slot)`.
  template <class OnObject, class OnEdge>
  [[gnu::flatten]] void read(Reading reading, const OnObject& on_object, const OnEdge& on_edge) {
    if (!open_.empty()) full_.push_back(std::exchange(open_, {}));
    for (std::vector<uint64_t>& piece : full_) {
      for (const uint64_t entry : piece) {
        const uint32_t tag = entry >> kTagShift & kTagMask;
        const uint64_t payload = entry >> kPayloadShift;
        if ((entry & kEdge) != 0) {
          on_edge(range_.begin + payload * kWordSize, static_cast<SlotCode>(tag));
        } else if ((entry & kSize) != 0) {
          sizes_[tag] = payload;
        } else {
          on_object(range_.begin + payload * kWordSize, tag, sizes_[tag]);
        }
      }
      if (reading == Reading::kFree) release_large(piece);
    }
  }

 private:
  enum Kind : uint8_t { kObject = 0, kEdge = 1, kSize = 2 };
  static constexpr unsigned kTagShift = 2;
  static constexpr unsigned kPayloadShift = 26;
  static constexpr uint32_t kTagMask = (1 << (kPayloadShift - kTagShift)) - 1;

  void add(Kind kind, uint64_t tag, uint64_t payload) {
    if (open_.size() == open_.capacity()) start_piece();
    open_.push_back(payload << kPayloadShift | tag << kTagShift | kind);
  }

  // The largest pieces are those that malloc gives straight back to the system.
  [[gnu::noinline]] void start_piece() {
    const size_t entries = std::clamp<size_t>(16 * open_.size(), 1 << 12, 1 << 22);
    full_.push_back(std::exchange(open_, {}));
    reserve_large(open_, entries);
  }

  AddressRange range_;
  std::vector<std::vector<uint64_t>> full_;
  std::vector<uint64_t> open_;
  std::vector<uint32_t> sizes_;  // In words, of each type's last object.
  uint64_t edges_ = 0;
};

}  // namespace heapreel::analysis
