#include "base/wake.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

namespace heapreel {

void Wake::post() {
  is_posted_ = 1;
  syscall(SYS_futex, &is_posted_, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void Wake::sleep_until(uint64_t time_ns) {
  const timespec time = to_timespec(time_ns);
  syscall(SYS_futex, &is_posted_, FUTEX_WAIT_BITSET, 0, &time, nullptr, FUTEX_BITSET_MATCH_ANY);
  is_posted_ = 0;
}

}  // namespace heapreel
