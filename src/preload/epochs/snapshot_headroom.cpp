#include "preload/epochs/snapshot_headroom.h"

#include <algorithm>
#include <utility>

#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

// For the child's buffers and page tables, and what is copied outside the heap.
constexpr uint64_t kFixedMargin = 16 << 20;
constexpr uint64_t kMarginDivisor = 16;
// With less than this left, the child is ended.
constexpr uint64_t kLastReserve = 16 << 20;
// The guard looks again before a program that takes memory this fast could have reached the reserve.
constexpr uint64_t kFastestBytesPerNs = 16;
constexpr uint64_t kShortestRestNs = 1'000'000;
constexpr uint64_t kLongestRestNs = 100'000'000;
constexpr uint64_t kPatienceWithReaderNs = 1'000'000'000;

std::string mebibytes(uint64_t bytes) {
  return std::to_string(bytes >> 20) + " MiB";
}

}  // namespace

SnapshotHeadroom::SnapshotHeadroom(snapshot::Snapshotter& snapshotter) : snapshotter_(snapshotter) {
  reader_.start("heapreel-memory", -1, [this] { return look(); });
}

uint64_t SnapshotHeadroom::look() {
  // Asked first, so that no child is judged by a reading from before its time.
  const bool guarding = guarding_;
  if (const std::optional<Headroom> headroom = headroom_.read(needed_)) {
    is_cgroup_tighter_ = !headroom->cgroup.empty();
    left_ = headroom->bytes;
  }
  if (!guarding) return SideThread::kUntilAsked;
  if (left_ >= kLastReserve)
    return std::clamp((left_ - kLastReserve) / kFastestBytesPerNs, kShortestRestNs, kLongestRestNs);
  if (guarding_) snapshotter_.kill_child();
  return SideThread::kUntilAsked;
}

void SnapshotHeadroom::begin_guard() {
  guarding_ = true;
  reader_.ask();
}

bool SnapshotHeadroom::suffices(uint64_t bytes) {
  needed_ = bytes + bytes / kMarginDivisor + kFixedMargin + kLastReserve;
  reader_.ask();
  if (!reader_.await(kPatienceWithReaderNs)) return false;
  const uint64_t left = left_;
  if (left >= needed_) return true;
  if (!std::exchange(explained_, true)) {
    complain({"a snapshot may need ", mebibytes(needed_), ", and ",
              is_cgroup_tighter_ ? "the cgroup's memory limit" : "the machine", " leaves ", mebibytes(left)},
             Trouble::kShortOfMemory);
  }
  return false;
}

}  // namespace heapreel::preload
