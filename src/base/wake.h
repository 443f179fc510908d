#pragma once

#include <atomic>
#include <cstdint>

namespace heapreel {

// Wakes one sleeper, also from another process. Unlike a sem_t, it is laid out alike under every glibc, and a process
// that is killed in the middle of post() leaves it usable.
class Wake {
 public:
  // Safe in the handler.
  void post();
  // Returns at once if there was a post since the last return, and may return early. The time is on the monotonic
  // clock.
  void sleep_until(uint64_t time_ns);

 private:
  std::atomic<uint32_t> is_posted_ = 0;
};

}  // namespace heapreel
