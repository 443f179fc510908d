#pragma once

#include <set>
#include <utility>

#include "hotspot/objects/address_bitmap.h"

namespace heapreel::analysis {

// Objects waiting to be visited. They are handed out a stretch of heap at a time, sweeping up and down like a lift,
// since a jump to another stretch may cost a decompression.
class Sweep {
 public:
  explicit Sweep(const format::HeapLayout& heap) : waiting_(heap) {}

  void add(Address address) {
    const uint64_t stretch = address.value / kStretch;
    if (stretch == current_) {
      near_.push_back(address);
    } else {
      add_far(address, stretch);
    }
  }

  // Null at the end.
  Address take() {
    if (near_.empty() && !advance()) return {};
    const Address address = near_.back();
    near_.pop_back();
    return address;
  }

 private:
  static constexpr uint64_t kStretch = format::kFullChunkSize;

  static constexpr size_t kRecent = 4096;

  [[gnu::noinline]] void add_far(Address address, uint64_t stretch) {
    if (waiting_.insert(address) && std::exchange(recently_added_[stretch % kRecent], stretch + 1) != stretch + 1)
      stretches_.insert(stretch);
  }

  [[gnu::noinline]] bool advance() {
    if (stretches_.empty()) return false;
    auto next = stretches_.lower_bound(current_);
    if (next == stretches_.end()) upwards_ = false;
    if (next == stretches_.begin()) upwards_ = true;
    if (!upwards_) --next;
    current_ = *next;
    recently_added_[current_ % kRecent] = 0;
    stretches_.erase(next);
    const Address end((current_ + 1) * kStretch);
    for (Address each = waiting_.first_in({end - kStretch, end}); each; each = waiting_.first_in({each, end})) {
      waiting_.erase(each);
      near_.push_back(each);
    }
    return true;
  }

  hotspot::AddressBitmap waiting_;
  std::set<uint64_t> stretches_;
  std::vector<Address> near_;
  uint64_t current_ = 0;
  std::array<uint64_t, kRecent> recently_added_{};  // Some of stretches_, plus 1, to spare searching it.
  bool upwards_ = true;
};

}  // namespace heapreel::analysis
