#pragma once

#include "analysis/history/path_tracker.h"

namespace heapreel::analysis {

// Finds what to give --watch so that another run logs the stores to a history's slots.
class WatchAdvice {
 public:
  // Borrows both.
  WatchAdvice(const protocol::WatchPath& subject, const PathTracker& tracker) : subject_(subject), tracker_(tracker) {}

  // For a slot of the tracker's state. Empty if no path from a static field is at hand.
  std::string path_for(uint64_t key);

 private:
  std::string any_path_for(uint64_t key);
  void search(const hotspot::Object& owner, const hotspot::Slot& slot);

  const protocol::WatchPath& subject_;
  const PathTracker& tracker_;
  int searches_ = 0;
  std::string owner_path_;  // For a path from an address: one from a static field to the slots' owner.
  std::string value_path_;  // The same to the value itself, which may be in a list or a map.
};

}  // namespace heapreel::analysis
