#include "preload/epochs/snapshot_headroom.h"

#include <utility>

#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

// For the child's buffers and page tables, and what is copied outside the heap.
constexpr uint64_t kFixedMargin = 16 << 20;
constexpr uint64_t kMarginDivisor = 16;

std::string mebibytes(uint64_t bytes) {
  return std::to_string(bytes >> 20) + " MiB";
}

}  // namespace

bool SnapshotHeadroom::suffices(uint64_t bytes) {
  const uint64_t needed = bytes + bytes / kMarginDivisor + kFixedMargin;
  const std::optional<Headroom> headroom = headroom_.read(needed);
  if (!headroom || headroom->bytes >= needed) return true;
  if (!std::exchange(explained_, true)) {
    complain({"a snapshot may need ", mebibytes(needed), ", and ",
              headroom->cgroup.empty() ? "the machine" : "the cgroup's memory limit", " leaves ",
              mebibytes(headroom->bytes)},
             Trouble::kShortOfMemory);
  }
  return false;
}

}  // namespace heapreel::preload
