#pragma once

#include "analysis/history/history_entry.h"
#include "analysis/history/value_summary.h"

namespace heapreel::analysis {

// Which instance, within one epoch.
struct InstancePlaces {
  Address in_before;    // Null if it is not in the state before.
  Address in_now;       // Null if it is not in the state that ends the epoch.
  uint64_t serial = 0;  // If it is in neither: a number of its own, other than 0.
};

struct InstanceStore {
  const HistoryEntry* entry = nullptr;  // With `field` and `instance`.
  const ValueSummary* value = nullptr;
  InstancePlaces owner;
};

// A log of stores to a field of any instance. It goes through the epochs along with an InstanceTracker.
class InstanceStores {
 public:
  virtual ~InstanceStores() = default;

  // Called when the tracker has moved to an epoch.
  virtual void start() = 0;
  // That epoch's entries, oldest first, and then null. One lasts until the next call.
  virtual const InstanceStore* next() = 0;
  // Once they have run out: whether they tell all that comparing the two states would of this instance.
  virtual bool accounts_for(Address in_now) const = 0;
};

}  // namespace heapreel::analysis
