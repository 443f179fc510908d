#pragma once

#include <atomic>

#include "format/files.h"
#include "preload/faults/fault_budget.h"

namespace heapreel::preload {

// Keeps the recorder to --overhead. The program's CPU time earns an allowance, all that the recorder does is charged
// to it, and a clock cut waits until it is paid for in advance. It reads no clock itself. For whichever thread holds
// the EpochSaver's lock.
class OverheadBudget {
 public:
  // Of the JVM's process since it began, without the children.
  struct Usage {
    uint64_t cpu_ns = 0;
    uint64_t page_faults = 0;
    uint64_t peak_pages = 0;

    static Usage now();
  };

  struct Pages {
    uint64_t all = 0;
    uint64_t newborn = 0;  // Those of them that are searched for garbage.
  };

  // A share of 0 is no limit. With `logs_all_touches`, they count among what cannot be given up.
  OverheadBudget(uint32_t share_ppm, bool logs_all_touches, FaultBudget& faults, const Usage& usage);

  bool is_set() const { return share_ppm_ != 0; }
  // Call several times a second, and before each question.
  void update(const Usage& usage);

  // Both note that a cut was put off, if they say no. The second spares a safepoint: dirty pages only grow in number
  // until a collection.
  bool affords(Pages pages, uint64_t now);
  bool may_afford(uint64_t now) { return affords(refused_, now); }

  // Fills in what the entry says of the budget.
  void note_cut(Pages pages, bool is_optional, uint64_t now, format::IndexEntry& entry);
  void note_saved(const format::IndexEntry& entry);
  void note_lost() { charge(expected_ns(last_cut_), last_was_optional_); }
  // Any thread may call this, without the lock.
  void note_time_in_pause(uint64_t spent_ns) { unbooked_pause_ns_ += spent_ns; }

  // True once, when what cannot be given up has passed the budget by itself.
  bool take_overrun();

 private:
  uint64_t expected_ns(Pages pages) const;
  void charge(uint64_t cost_ns, bool is_optional);

  const uint32_t share_ppm_;
  const bool logs_all_touches_;
  FaultBudget& faults_;
  Usage usage_;

  int64_t balance_ns_ = 0;
  uint64_t earned_ns_ = 0;
  uint64_t required_ns_ = 0;  // Charged for what cannot be given up.
  uint64_t spare_ns_ = 0;     // The most by which earned_ns_ has exceeded that.
  uint64_t booked_fault_ns_ = 0;
  int64_t fault_credit_ns_;
  std::atomic<uint64_t> unbooked_pause_ns_ = 0;
  uint64_t pages_to_copy_ = 0;  // At most, of those that the last fork shared.

  Pages last_cut_;
  bool last_was_optional_ = false;
  double cost_factor_ = 1;  // What cuts have cost, over what was expected.
  Pages refused_;
  uint64_t put_off_since_ = 0;
  bool has_told_overrun_ = false;
};

}  // namespace heapreel::preload
