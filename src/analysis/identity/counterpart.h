#pragma once

#include "base/address.h"

namespace heapreel::analysis {

// Why two objects in two states are taken for one, surest first.
enum class Evidence : uint8_t {
  kExact,   // The recorder saw every move.
  kAnchor,  // Matched by something that outlasts a move: an identity hash, a class, a thread id.
  kShape,   // Matched by what refers to it and what it holds. It may be a look-alike.
};

inline const char* name_of(Evidence evidence) {
  return evidence == Evidence::kExact ? "exact" : "matched";
}

struct Counterpart {
  Address address;  // Null if there is none: surely so under kExact, else none was found.
  Evidence evidence = Evidence::kExact;
};

}  // namespace heapreel::analysis
