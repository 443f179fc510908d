#include "preload/copy_room.h"

#include <utility>

#include "preload/complain.h"

namespace heapreel::preload {
namespace {

// For the child's buffers and page tables, and what is copied outside the heap.
constexpr uint64_t kFixedMargin = 16 << 20;
constexpr uint64_t kMarginDivisor = 16;

std::string mebibytes(uint64_t bytes) {
  return std::to_string(bytes >> 20) + " MiB";
}

}  // namespace

bool CopyRoom::suffices(const PageGuard& guard) {
  uint64_t pages = carried_pages_;
  guard.used().for_each_run([&](size_t index) { return guard.used()(index) & ~guard.unchanged()(index); }, guard.heap(),
                            [&](AddressRange run) { pages += run.size() / kPageSize; });
  forked_pages_ = carried_pages_ == 0 ? pages : std::min(pages, guard.used().count());

  const uint64_t bytes = forked_pages_ * kPageSize;
  const uint64_t needed = bytes + bytes / kMarginDivisor + kFixedMargin;
  const std::optional<format::Headroom> headroom = headroom_.read(needed);
  if (!headroom || headroom->bytes >= needed) return true;
  if (!std::exchange(explained_, true)) {
    complain({"a snapshot may need ", mebibytes(needed), ", and ",
              headroom->cgroup.empty() ? "the machine" : "the cgroup's memory limit", " leaves ",
              mebibytes(headroom->bytes),
              "; while that is so, cuts on the clock are put off and others hold the program until they are saved"});
  }
  return false;
}

}  // namespace heapreel::preload
