#pragma once

#include "analysis/growing_places.h"
#include "analysis/leaks.h"

namespace heapreel::analysis {

// Finds the code that adds to growing places. Only in a traced state is it known what an address belongs to, so it
// looks at the logs of the epochs around each.
class LeakWriters {
 public:
  // Searches epochs after `from` and up to `to`.
  LeakWriters(Timeline& timeline, uint64_t from, uint64_t to) : timeline_(timeline), from_(from), to_(to) {}

  // Notes which places the stores near the tree's state hit.
  void note(const OwnerTree& tree, std::span<const Placing> placings);

  // Of the stores from epoch `since` on.
  std::vector<LeakWriter> writers_of(const Places& places, const GrowingPlace& leak, uint64_t since) const;
  uint64_t epochs_searched() const { return hits_.size(); }

 private:
  struct Hit {
    Placing object;
    PlaceId linked = kRootPlace;  // Of what the slot holds, if the object owns that or lists it as a thread.
    bool in_header = false;
  };

  void note_epoch(const OwnerTree& tree, std::span<const Placing> placings, uint64_t epoch,
                  FunctionRef<Whereabouts(const format::Write&)> locate);

  Timeline& timeline_;
  uint64_t from_;
  uint64_t to_;
  std::map<uint64_t, std::map<uint32_t, Hit>> hits_;  // By epoch, then by position in its log.
};

}  // namespace heapreel::analysis
