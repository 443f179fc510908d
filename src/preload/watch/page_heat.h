#pragma once

#include <cstdint>
#include <utility>

namespace heapreel::preload {

// Tells when watches trap so many stores that the user should hear of it. Safe in the handler, with the gate closed.
class PageHeat {
 public:
  // Each takes some microseconds, so this is about a tenth of the time.
  static constexpr uint32_t kHotStores = 20'000;
  static constexpr uint64_t kWithinNs = 2'000'000'000;

  // True at most once.
  bool note_store(uint64_t now) {
    if (has_told_) return false;
    if (now - since_ > kWithinNs) {
      since_ = now;
      stores_ = 0;
    }
    return has_told_ = ++stores_ == kHotStores;
  }

 private:
  uint64_t since_ = 0;
  uint32_t stores_ = 0;
  bool has_told_ = false;
};

}  // namespace heapreel::preload
