#pragma once

#include "analysis/identity/counterpart.h"
#include "analysis/objects/names.h"
#include "analysis/objects/value_view.h"
#include "analysis/state/reachability.h"
#include "analysis/writes/first_touch_attributor.h"

namespace heapreel::analysis {

// How long something has been as it is in the state asked about.
struct Since {
  uint64_t epoch = 0;
  bool or_earlier = false;  // The search ended there, not the fact.
  Evidence evidence = Evidence::kExact;
};

struct ChainLink {
  hotspot::Object owner;
  hotspot::Reference reference;
  ValueView target;             // In brief.
  uint64_t skipped_before = 0;  // A long chain keeps only its two ends.
  std::optional<Since> since;   // For a field or element, in a recording.
  Attribution attribution;      // For the epoch in `since`.

  bool is_static() const { return is_static_slot(reference.slot); }
  const std::string& owner_class() const { return owner_name(owner, reference.slot); }
  // As slot_name(), or for a HiddenEdge "(class)", "(constants)" or "(superclass)".
  std::string field() const;
};

// A shortest chain of strong references from a root to an object.
struct RootChain {
  Root root;
  std::vector<ChainLink> links;  // From the root on, and not yet dated.
  std::vector<Address> objects;  // From the root on, with none skipped.
};

// Takes a conservative root only if no other leads to the object. Needs 8 bytes for each object nearer to the roots.
std::optional<RootChain> find_root_chain(const State& state, const std::vector<Root>& roots, Address object);

}  // namespace heapreel::analysis
