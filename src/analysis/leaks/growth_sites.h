#pragma once

#include "analysis/leaks/growing_structures.h"
#include "analysis/leaks/leak_suspect.h"
#include "analysis/writes/traced_write.h"

namespace heapreel::analysis {

// Finds the code that adds to growing structures. Only in a traced state is it known what an address belongs to, so it
// looks at the logs of the epochs around each.
class GrowthSiteSearch {
 public:
  // Searches epochs after `from` and up to `to`.
  GrowthSiteSearch(Timeline& timeline, uint64_t from, uint64_t to) : timeline_(timeline), from_(from), to_(to) {}

  // Where logged stores hit, in terms of one state: by epoch, an address and a position in the epoch's log, or
  // in its sample of traced stores, which counts from kFirstTraced.
  using Stores = std::map<uint64_t, std::vector<std::pair<Address, uint32_t>>>;

  // Those of the epochs around a state. Following them takes memory, so this comes before the state is traced.
  Stores stores_near(uint64_t state);
  // Notes which patterns they hit.
  void note(const Stores& stores, const OwnerTree& tree, std::span<const PatternMatch> matches);

  // Of the stores from epoch `since` on.
  std::vector<GrowthSite> sites_of(const PathPatterns& patterns, const GrowingStructure& leak, uint64_t since) const;
  uint64_t epochs_searched() const { return hits_.size(); }

 private:
  static constexpr uint32_t kFirstTraced = 1U << 31;

  struct Hit {
    PatternMatch object;
    PatternId linked = kRootPattern;    // Of what the slot holds, if the object owns that or lists it as a thread.
    std::optional<hotspot::Slot> slot;  // None in the header.
    std::shared_ptr<const hotspot::ClassInfo> declarer;  // Keeps the slot's field alive.
    uint32_t offset_in_slot = 0;
    uint32_t slot_size = 0;
  };

  enum class Target : uint8_t {
    kElsewhere,
    kStructure,  // The container's own, or the slot that holds it.
    kContents,   // Or its locks.
    kHolder,     // The slot that holds its owner, which a copy with more in it may be replacing.
  };
  static Target target_of(const Hit& hit, const PathPatterns& patterns, const GrowingStructure& leak);

  Timeline& timeline_;
  uint64_t from_;
  uint64_t to_;
  std::map<uint64_t, std::vector<KeptStore>> traced_;
  std::map<uint64_t, std::map<uint32_t, Hit>> hits_;  // By epoch, then by position in its log.
};

}  // namespace heapreel::analysis
