#include "preload/epochs/overhead_budget.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace heapreel::preload {
namespace {

constexpr uint64_t kMillion = 1'000'000;

// Usual costs. Those of a cut are a first guess, and the others cannot be timed from inside the process.
constexpr uint64_t kCutNs = 10'000'000;
constexpr uint64_t kSavedPageNs = 7'000;
constexpr uint64_t kSearchedPageNs = 2'500;
constexpr uint64_t kWriteAfterForkNs = 2'000;
constexpr uint64_t kCollectorFaultNs = 40'000;
constexpr uint64_t kTracedStoreNs = 50;
constexpr uint64_t kTrappedStoreNs = 10'000;

constexpr int64_t kFaultShareDivisor = 4;
constexpr int64_t kFirstFaultCreditNs = 5'000'000;
// No more is saved up than this much of the program's CPU earns, unless one cut needs more.
constexpr uint64_t kLongestSavingNs = 10'000'000'000;
// Lets a program take a few marks before it has earned them.
constexpr uint64_t kToleratedOverrunNs = 100'000'000;

uint64_t usual_cut_ns(OverheadBudget::Pages pages) {
  return kCutNs + (pages.all - pages.newborn) * kSavedPageNs + pages.newborn * kSearchedPageNs;
}

uint64_t growth(uint64_t before, uint64_t after) {
  return after - std::min(before, after);
}

}  // namespace

OverheadBudget::Usage OverheadBudget::Usage::now() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto in_ns = [](timeval time) { return static_cast<uint64_t>(time.tv_sec * kMillion + time.tv_usec) * 1000; };
  return {in_ns(usage.ru_utime) + in_ns(usage.ru_stime), static_cast<uint64_t>(usage.ru_minflt),
          usage.ru_maxrss * 1024 / kPageSize};
}

OverheadBudget::OverheadBudget(uint32_t share_ppm, bool logs_all_touches, FaultBudget& faults, const Usage& usage)
    : share_ppm_(share_ppm),
      logs_all_touches_(logs_all_touches),
      faults_(faults),
      usage_(usage),
      fault_credit_ns_(kFirstFaultCreditNs) {
  if (is_set()) faults_.allow_until(kFirstFaultCreditNs);
}

void OverheadBudget::charge(uint64_t cost_ns, bool is_optional) {
  balance_ns_ -= static_cast<int64_t>(cost_ns);
  if (!is_optional) required_ns_ += cost_ns;
}

void OverheadBudget::update(const Usage& usage) {
  if (!is_set()) return;
  const Usage before = std::exchange(usage_, usage);
  // Faults that made the process no larger are taken for first writes after the fork.
  const uint64_t copied = std::min(pages_to_copy_, growth(growth(before.peak_pages, usage.peak_pages),
                                                          growth(before.page_faults, usage.page_faults)));
  pages_to_copy_ -= copied;
  const uint64_t fault_ns = faults_.total_ns() - booked_fault_ns_;
  booked_fault_ns_ += fault_ns;
  charge(copied * kWriteAfterForkNs, last_was_optional_);
  charge(fault_ns, !logs_all_touches_);
  charge(unbooked_pause_ns_.exchange(0), false);

  // Part of the process's time is the recorder's own, and earns nothing.
  const auto earned =
      static_cast<int64_t>(growth(before.cpu_ns, usage.cpu_ns) / 1000 * share_ppm_ / (kMillion + share_ppm_) * 1000);
  const auto most = static_cast<int64_t>(kLongestSavingNs / kMillion * share_ppm_);
  earned_ns_ += earned;
  balance_ns_ = std::min(balance_ns_ + earned, std::max(most, 2 * static_cast<int64_t>(expected_ns(refused_))));
  // What cannot be given up comes first, and states get most of the rest.
  const uint64_t spare_ns = std::max(spare_ns_, growth(required_ns_, earned_ns_));
  const auto for_faults = static_cast<int64_t>(spare_ns - std::exchange(spare_ns_, spare_ns)) / kFaultShareDivisor;
  fault_credit_ns_ =
      std::min(fault_credit_ns_ + for_faults - static_cast<int64_t>(fault_ns), most / kFaultShareDivisor);
  faults_.allow_until(booked_fault_ns_ + std::max<int64_t>(fault_credit_ns_, 0));
}

uint64_t OverheadBudget::expected_ns(Pages pages) const {
  return static_cast<uint64_t>(cost_factor_ * static_cast<double>(usual_cut_ns(pages))) + pages.all * kWriteAfterForkNs;
}

bool OverheadBudget::affords(Pages pages, uint64_t now) {
  if (!is_set() || balance_ns_ >= static_cast<int64_t>(expected_ns(pages))) return true;
  refused_ = pages;
  if (put_off_since_ == 0) put_off_since_ = now;
  return false;
}

void OverheadBudget::note_cut(Pages pages, bool is_optional, uint64_t now, format::IndexEntry& entry) {
  if (!is_set()) return;
  last_cut_ = pages;
  last_was_optional_ = is_optional;
  refused_ = {};
  pages_to_copy_ = usage_.peak_pages;
  if (put_off_since_ != 0) entry.put_off_ns += growth(std::exchange(put_off_since_, 0), now);
}

void OverheadBudget::note_saved(const format::IndexEntry& entry) {
  if (!is_set()) return;
  const uint64_t cut_ns = entry.pause_ns + entry.child_cpu_ns;
  charge(cut_ns, last_was_optional_);
  charge(entry.collector_faults * kCollectorFaultNs + (entry.traced_stores + entry.lost_stores) * kTracedStoreNs +
             entry.trapped_stores * kTrappedStoreNs,
         false);
  const double factor = static_cast<double>(cut_ns) / static_cast<double>(usual_cut_ns(last_cut_));
  // One stalled cut must not keep all later ones from correcting it.
  cost_factor_ = (cost_factor_ + std::clamp(factor, 0.25, 4.0)) / 2;
}

bool OverheadBudget::take_overrun() {
  return is_set() && required_ns_ > earned_ns_ + kToleratedOverrunNs && !std::exchange(has_told_overrun_, true);
}

}  // namespace heapreel::preload
