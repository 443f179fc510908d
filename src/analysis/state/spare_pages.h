#pragma once

#include "base/address.h"

namespace heapreel::analysis {

// While one of these lives, the huge pages of an array that is done with go to the next array, of any thread. The
// kernel would clear them first, and a virtual machine may have to get them back from its host, which costs more than
// their use.
class SparePages {
 public:
  SparePages();
  SparePages(const SparePages&) = delete;
  ~SparePages();

  // Both take our own anonymous memory, and leave its content undefined.
  static void take_from(AddressRange memory);
  // Also asks for huge pages where there are no spare ones.
  static void give_to(AddressRange memory);
};

}  // namespace heapreel::analysis
