#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace heapreel::preload {

// Which OutOfMemoryErrors get a state, and whether the JVM is dying of one. Any thread may call; none waits.
class OutOfMemoryWatch {
 public:
  // The longest that an error may take to unwind main, and the JVM to exit after that.
  static constexpr uint64_t kDyingNs = 10'000'000'000;

  // True for the first error. The wait until it is true again doubles each time, from a second to a minute.
  bool note_error(uint64_t now) {
    last_error_ = now;
    uint64_t due = next_cut_;
    if (now < due || !next_cut_.compare_exchange_strong(due, now + spacing_)) return false;
    spacing_ = std::min<uint64_t>(spacing_ * 2, 60'000'000'000);
    return true;
  }

  // The main thread ends with an exception. True if an error is to blame.
  bool note_main_failed(uint64_t now) {
    if (has_recent_error(now)) main_failed_ = now;
    return is_dying(now);
  }

  bool has_recent_error(uint64_t now) const { return is_recent(last_error_, now); }
  bool is_dying(uint64_t now) const { return is_recent(main_failed_, now); }

 private:
  static bool is_recent(uint64_t time, uint64_t now) { return time != 0 && now < time + kDyingNs; }

  std::atomic<uint64_t> last_error_ = 0;
  std::atomic<uint64_t> main_failed_ = 0;
  std::atomic<uint64_t> next_cut_ = 0;
  std::atomic<uint64_t> spacing_ = 1'000'000'000;
};

}  // namespace heapreel::preload
