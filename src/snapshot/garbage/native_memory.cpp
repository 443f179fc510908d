#include "snapshot/garbage/native_memory.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "snapshot/garbage/own_mappings.h"

namespace heapreel::snapshot {
namespace {

// In an entry of /proc/PID/pagemap.
constexpr uint64_t kPresent = uint64_t{1} << 63;
constexpr uint64_t kSwapped = uint64_t{1} << 62;
constexpr uint64_t kOfFile = uint64_t{1} << 61;
// Asking about this many pages costs as much as reading one.
constexpr uint64_t kAskedPerRead = 128;

class WrittenPages {
 public:
  explicit WrittenPages(std::span<NativeRange> room) : room_(room) {}

  bool add_from(NativeRange mapping) {
    std::array<uint64_t, 2048> entries;
    for (Address page = mapping.range.begin; page < mapping.range.end;) {
      const size_t count = std::min(entries.size(), (mapping.range.end - page) / kPageSize);
      const auto size = static_cast<long>(count * kWordSize);
      if (syscall(SYS_pread64, map_.get(), entries.data(), size, page.value / kPageSize * kWordSize) != size)
        return false;
      cost_ += count / kAskedPerRead;
      for (const uint64_t entry : std::span(entries).first(count)) {
        if ((entry & (kPresent | kSwapped)) != 0 && (entry & kOfFile) == 0)
          add({{page, page + kPageSize}, mapping.is_code});
        page += kPageSize;
      }
      if (cost_ >= room_.size()) return false;
    }
    return true;
  }

  std::span<NativeRange> found() const { return room_.first(count_); }

 private:
  void add(NativeRange page) {
    if (++cost_ >= room_.size()) return;
    NativeRange* const last = count_ > 0 ? &room_[count_ - 1] : nullptr;
    if (last != nullptr && last->range.end == page.range.begin && last->is_code == page.is_code) {
      last->range.end = page.range.end;
    } else {
      room_[count_++] = page;
    }
  }

  const Descriptor map_{open("/proc/self/pagemap", O_RDONLY)};
  std::span<NativeRange> room_;
  size_t count_ = 0;
  uint64_t cost_ = 0;
};

}  // namespace

std::optional<std::span<NativeRange>> find_written_memory(AddressRange heap, std::span<NativeRange> room) {
  const Address own = Address::of(room.data());
  std::array<AddressRange, 2> skipped = {heap,
                                         AddressRange{own.page_ceiling(), (own + room.size_bytes()).page_floor()}};
  if (own < heap.begin) std::swap(skipped[0], skipped[1]);

  WrittenPages pages(room);
  const bool is_whole = for_each_own_mapping([&](const OwnMapping& mapping) {
    if (!mapping.is_private_data) return true;
    NativeRange rest{mapping.range, mapping.is_code};
    for (const AddressRange hole : skipped) {
      if (hole.empty() || !hole.overlaps(rest.range)) continue;
      if (!pages.add_from({{rest.range.begin, hole.begin}, rest.is_code})) return false;
      rest.range.begin = hole.end;
    }
    return pages.add_from(rest);
  });
  // A kernel that only pretends to have these files would not even show the stack that this runs on.
  const bool is_credible = std::ranges::any_of(
      pages.found(), [&](const NativeRange& each) { return each.range.contains(Address::of(&pages)); });
  return is_whole && is_credible ? std::optional(pages.found()) : std::nullopt;
}

}  // namespace heapreel::snapshot
