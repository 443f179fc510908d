#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "base/address.h"

namespace heapreel::preload {

// Estimates what share of the first touches in one generation will name the writer of a change. A touch names none if
// it takes a lock, changes nothing or is soon overwritten, or if its object dies. Safe in the handler, on many threads
// at a time: a sample that two of them tear only blurs the estimate.
class TouchYield {
 public:
  struct Touch {
    Address address;
    uint32_t width = 0;  // From 1 to 8 bytes, all in one page.
    uint64_t old = 0;
    std::optional<uint64_t> stored;  // If the instruction tells.
  };

  // Call before the store is made.
  void note(const Touch& touch);
  // Whether so few pay that one fault should open many pages. Never for the first that follow a cut or a collection,
  // which are to the pages that the program writes most.
  bool is_barren() const;

  // ---- With the gate closed

  // Where the latest touches of this epoch that have lasted went, in order.
  std::vector<Address> lasting_addresses() const;
  // How many of those were in objects that a collection has kept.
  void note_survivors(size_t survivors, size_t asked);
  // After a cut or a collection.
  void start_over();

 private:
  static constexpr size_t kSamples = 256;
  static constexpr uint32_t kAll = 1024;

  struct Sample {
    std::atomic<uint64_t> address;
    std::atomic<uint64_t> mask;
    std::atomic<uint64_t> old;
    std::atomic<uint64_t> stored;
    std::atomic<bool> knows_stored;
  };

  void judge(const Sample& sample);

  std::array<Sample, kSamples> waiting_{};  // Each is judged as it is replaced.
  std::array<std::atomic<uint64_t>, kSamples> lasting_{};
  std::atomic<uint32_t> touches_ = 0;
  std::atomic<uint32_t> lasted_ = 0;
  std::atomic<uint32_t> recently_lasted_ = 0;  // A moving average, of which kAll * kSamples is all.
  uint32_t survival_ = kAll;
};

}  // namespace heapreel::preload
