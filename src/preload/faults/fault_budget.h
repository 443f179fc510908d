#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "format/files.h"

namespace heapreel::preload {

// How much of the program's time its faults may take, and how wide a window a fault opens once that is spent.
// Safe in the handler, on many threads at a time.
class FaultBudget {
 public:
  static constexpr uint64_t kNarrowWindowPages = 64;
  static constexpr uint64_t kWideWindowPages = 512;
  // A fault that takes longer was preempted, and that time went to other threads.
  static constexpr uint64_t kLongestFaultNs = 100'000;

  FaultBudget(uint64_t interval_ns, uint64_t now)
      : interval_ns_(interval_ns != 0 ? interval_ns : 1'000'000'000), epoch_start_ns_(now) {}

  uint64_t window_pages(uint64_t now) const {
    if (total_ns_ >= allowed_ns_) return kWideWindowPages;
    // A thread that gets little CPU, as under a quota, could spend all of it within the budget.
    if (own_stall_ns() > 2 * full_budget(now)) return kWideWindowPages;
    const uint64_t budget = full_budget(now) / (is_hopeless_ ? kHopelessDivisor : 1);
    return spent_ns_ <= budget ? 1 : spent_ns_ <= budget + budget / 4 ? kNarrowWindowPages : kWideWindowPages;
  }

  void note_fault(uint64_t handler_ns) {
    own_stall_ns() += handler_ns;
    spent_ns_ += std::min(handler_ns, kLongestFaultNs) + kDeliveryNs;
    total_ns_ += std::min(handler_ns, kLongestFaultNs) + kDeliveryNs + kAftermathNs;
    ++faults_;
  }
  // Protected pages that a window opened, and whose writers go unseen.
  void note_given_up(uint64_t pages) { given_up_ += pages; }

  // For --overhead: what all faults have cost, and how far that may rise.
  uint64_t total_ns() const { return total_ns_; }
  void allow_until(uint64_t total_ns) { allowed_ns_ = total_ns; }
  // Whether nearly all pages that were open in the last epoch were also written.
  bool writes_densely() const { return writes_densely_; }

  void end_epoch(uint64_t now) {
    const uint64_t faults = faults_.exchange(0);
    affordable_faults_ =
        full_budget(now) / std::max<uint64_t>(spent_ns_.exchange(0) / std::max<uint64_t>(faults, 1), 1);
    last_given_up_ = given_up_.exchange(0);
    epoch_start_ns_ = now;
  }

  // Once the last epoch is on disk, which tells how many of the pages that were given up did change. If the whole
  // budget would name the writers of few of them, most of it is better saved.
  void note_saved(const format::IndexEntry& epoch) {
    const uint64_t unchanged = epoch.dirty_pages - epoch.stored_pages - epoch.left_out_pages;
    const bool tells = !epoch.has(format::IndexEntry::kBase);
    if (tells) writes_densely_ = unchanged < epoch.dirty_pages / kDenseDivisor;
    if (tells) is_hopeless_ = last_given_up_ > unchanged + kHopelessShare * affordable_faults_;
  }

 private:
  // A share of the interval at once, as most faults come early in an epoch, and another of the time since the cut.
  static constexpr uint64_t kBurstDivisor = 10;
  static constexpr uint64_t kRateDivisor = 6;
  // The kernel's part of a fault, which the handler cannot time.
  static constexpr uint64_t kDeliveryNs = 2'000;
  // The misses that the program then has in the caches and the TLB.
  static constexpr uint64_t kAftermathNs = 4'000;
  static constexpr uint64_t kDenseDivisor = 8;
  static constexpr uint64_t kHopelessShare = 4;
  static constexpr uint64_t kHopelessDivisor = 8;

  uint64_t full_budget(uint64_t now) const {
    return interval_ns_ / kBurstDivisor + (now - epoch_start_ns_) / kRateDivisor;
  }

  // How long the calling thread has been in the handler in this epoch, preempted or not.
  uint64_t& own_stall_ns() const {
    [[gnu::tls_model("initial-exec")]] static thread_local uint64_t epoch = 0;
    [[gnu::tls_model("initial-exec")]] static thread_local uint64_t stall = 0;
    if (std::exchange(epoch, epoch_start_ns_) != epoch_start_ns_) stall = 0;
    return stall;
  }

  const uint64_t interval_ns_;
  uint64_t epoch_start_ns_;
  std::atomic<uint64_t> spent_ns_ = 0;
  std::atomic<uint64_t> total_ns_ = 0;
  std::atomic<uint64_t> allowed_ns_ = UINT64_MAX;
  std::atomic<uint64_t> faults_ = 0;
  std::atomic<uint64_t> given_up_ = 0;
  uint64_t last_given_up_ = 0;
  uint64_t affordable_faults_ = 0;
  std::atomic<bool> is_hopeless_ = false;
  std::atomic<bool> writes_densely_ = true;
};

}  // namespace heapreel::preload
