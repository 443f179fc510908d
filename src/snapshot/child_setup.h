#pragma once

// What the forked child is given, and what it shares with its parent.

#include <utility>

#include "format/write/held_directory.h"
#include "hotspot/live/live_objects.h"
#include "memory/live_memory.h"
#include "snapshot/class_deltas.h"
#include "snapshot/garbage/left_out.h"
#include "snapshot/job.h"

namespace heapreel::snapshot {

struct SavedPage {
  uint64_t hash;
  uint64_t epoch;
};

// A child that makes no progress for this long kills itself.
inline constexpr uint64_t kChildDeadlineNs = 30'000'000'000;

// What the parent and its child tell each other, so that the parent need touch no file. Times are on the monotonic
// clock.
struct Messages {
  std::atomic<uint64_t> pause_end_ns;  // 0 until the parent's pause has ended.
  std::atomic<uint64_t> progress_ns;
  std::atomic<bool> has_released_memory;
  std::atomic<bool> committed;
  format::IndexEntry entry;  // Once committed.
};

// What one child leaves for the next. A SavedPage counts only while its bit in `saved` is set, and the parent clears
// the bits of a child that did not commit.
struct SharedState {
  explicit SharedState(AddressRange heap);

  Messages& messages() const { return message_page.as<Messages>()[0]; }

  PageBitmap saved;
  Mapping pages;   // A SavedPage for each page of the heap.
  Mapping copies;  // Of the candidates that are left out of the fork, in address order.
  Mapping message_page;
  ClassDeltas classes;
};

struct ChildSetup {
  const hotspot::Vm& vm;
  const hotspot::LiveObjects& objects;
  const Job& job;
  const PageBitmap& candidates;  // Used pages that may differ from the recording's.
  const PageBitmap& forked;      // Those of them that the child can read in place.
  SharedState& shared;
  LeftOut& left_out;
  const format::HeldDirectory& directory;
  std::span<char> workspace;
  uint64_t max_size;     // 0 for no limit.
  bool releases_memory;  // See native_release.h.
};

// In the child: visits each candidate in address order, with its content, wherever that lies.
void for_each_candidate(const ChildSetup& setup, const auto& visit) {
  const char* next_copy = setup.shared.copies.as<char>().data();
  setup.candidates.for_each_run([&](AddressRange run) {
    for (Address page = run.begin; page < run.end; page += kPageSize) {
      visit(page, setup.forked.test(page) ? static_cast<const char*>(memory::as_pointer(page))
                                          : std::exchange(next_copy, next_copy + kPageSize));
    }
  });
}

}  // namespace heapreel::snapshot
