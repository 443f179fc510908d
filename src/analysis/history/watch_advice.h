#pragma once

#include "analysis/graph/lasting_paths.h"
#include "analysis/history/path_tracker.h"

namespace heapreel::analysis {

// Finds what to give --watch so that another run logs the stores to a history's slots.
class WatchAdvice {
 public:
  // Borrows both.
  WatchAdvice(const protocol::WatchPath& subject, const PathTracker& tracker) : subject_(subject), tracker_(tracker) {}

  // For a slot of the tracker's state. Empty if no lasting path from a static field is at hand.
  std::string path_for(uint64_t key);

 private:
  std::string for_watch(const std::string& text) const;
  bool still_leads_to(const hotspot::Object& owner) const;
  void renew_path(const hotspot::Object& owner);

  const protocol::WatchPath& subject_;
  const PathTracker& tracker_;
  // The rest is for a subject that starts at an address.
  std::optional<LastingPath> to_owner_;
  std::optional<uint64_t> renewed_in_;  // An epoch.
  uint64_t epochs_in_need_ = 0;         // Those in which the path had to be found anew.
};

}  // namespace heapreel::analysis
