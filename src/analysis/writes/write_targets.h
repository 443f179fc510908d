#pragma once

#include "analysis/objects/object_finder.h"
#include "analysis/writes/write_log.h"

namespace heapreel::analysis {

// Names what logged stores hit, from the states on either side of their epoch. Quickest with epochs in order.
class WriteTargets {
 public:
  explicit WriteTargets(std::shared_ptr<Timeline> timeline) : timeline_(std::move(timeline)) {}

  // Sets the write's target, which may prove its line. It gets none if the object is in neither state, or
  // a collection hides which one it is.
  void identify(LoggedWrite& write);

 private:
  struct Side {
    Side(const std::shared_ptr<Timeline>& timeline, uint64_t epoch) : state(timeline, epoch), finder(state) {}
    State state;
    ObjectFinder finder;
  };

  std::optional<WriteTarget> look(LoggedWrite& write, uint64_t epoch, Whereabouts place);

  std::shared_ptr<Timeline> timeline_;
  std::map<uint64_t, Side> sides_;
};

}  // namespace heapreel::analysis
