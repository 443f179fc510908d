#pragma once

#include "analysis/traces/store_order.h"
#include "dap/stop.h"

namespace heapreel::dap {

// Finds the next stop. Each method gives nothing where the recording ends first.
class Steps {
 public:
  explicit Steps(SharedTimeline timeline);

  // Whether anything was traced or watched.
  bool has_stores() const { return is_traced_ || !watches_.empty(); }

  std::optional<Stop> by_state(const Stop& from, Direction direction) const;
  // To a traced store, or to a watched one if the recording has none.
  std::optional<Stop> by_store(const Stop& from, Direction direction);
  // To a wanted traced store, no further than `last_epoch`.
  std::optional<Stop> to_traced_store(const Stop& from, Direction direction, uint64_t last_epoch,
                                      const analysis::StoreFilter& filter);

  // The last epoch that one who goes that way comes to.
  uint64_t end_towards(Direction direction) const {
    return direction == Direction::kForwards ? timeline_->last_epoch() : timeline_->first_epoch();
  }

 private:
  std::optional<Stop> to_watched_store(const Stop& from, Direction direction) const;

  SharedTimeline timeline_;
  bool is_traced_;
  std::vector<std::string> watches_;
  std::optional<analysis::StoreOrder> order_;  // Of the epoch that was last stepped in.
};

}  // namespace heapreel::dap
