#pragma once

#include "sql/tables/cell.h"
#include "sql/tables/epoch_stores.h"

namespace heapreel::sql {

// Gives each object that a logged store hit one name for the whole recording, although collections move objects and
// give their addresses to others. That is its address in STATE, or for one that is not there a number, as in "#17".
class StoreOwners {
 public:
  // Reads all the logs.
  explicit StoreOwners(Heap& heap);

  // For a store of that epoch.
  Cell name_of(uint64_t epoch, const EpochStores::Place& place) const;
  // Whether a full collection left it to their contents to tell some objects apart.
  bool may_have_look_alikes() const { return may_have_look_alikes_; }

 private:
  using Numbers = std::unordered_map<Address, uint32_t>;
  // Sorted by place.
  using Owners = std::vector<std::pair<EpochStores::Place, uint32_t>>;

  static Owners list_owners(Heap& heap, analysis::WriteTargets& targets, uint64_t epoch);
  void number(Owners& owners, uint64_t state, Numbers& present);
  void follow_back(Heap& heap);

  uint64_t first_epoch_;
  bool may_have_look_alikes_ = false;
  std::vector<Owners> owners_;            // For each epoch.
  std::vector<Address> anchor_places_;    // By number. Null for an object that STATE lacks.
  std::map<uint64_t, Numbers> arrivals_;  // By state: the objects that were first met there.
};

}  // namespace heapreel::sql
