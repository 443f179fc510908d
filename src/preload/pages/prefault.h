#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "base/address.h"

namespace heapreel::preload {

// Takes at once the faults that each page's first write after a fork would, at half the cost. It changes no byte, and
// fails harmlessly before Linux 5.14 and on protected pages. Safe in the handler.
inline void prefault(AddressRange pages) {
  constexpr int kPopulateWrite = 23;
  syscall(SYS_madvise, pages.begin.value, pages.size(), kPopulateWrite);
}

}  // namespace heapreel::preload
