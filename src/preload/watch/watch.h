#pragma once

#include "hotspot/live/live_path.h"
#include "preload/x86/pending_store.h"

namespace heapreel::preload {

// The slots that a path goes through and ends at. Safe in the handler.
class Route {
 public:
  std::optional<hotspot::LivePath::Slots> target;

  // False if there are too many.
  bool add_link(AddressRange link) {
    if (std::ranges::any_of(links(), [&](AddressRange known) { return known.contains(link.begin); })) return true;
    if (link_count_ == links_.size()) return false;
    links_[link_count_++] = link;
    return true;
  }

  bool is_redirected_by(const PendingStore& store) const {
    return std::ranges::any_of(links(), [&](AddressRange link) { return store.changes(link); });
  }

  // Whether `holds` is true for any link, or for the target.
  bool any_slots(const auto& holds) const {
    return std::ranges::any_of(links(), holds) || (target && holds(target->range()));
  }

  bool touches(Address page) const {
    return any_slots([&](AddressRange slots) { return slots.overlaps({page, page + kPageSize}); });
  }

 private:
  std::span<const AddressRange> links() const { return std::span(links_).first(link_count_); }

  std::array<AddressRange, 64> links_;
  size_t link_count_ = 0;
};

// One --watch, and where it stands.
struct Watch {
  uint32_t number = 0;
  std::string_view text;
  hotspot::LivePath path;

  Address klass;
  hotspot::LivePath::Start start;
  bool is_ambiguous = false;

  Route route;  // Empty in a gap and during a pause.
  format::Arming arming = format::Arming::kGap;
  hotspot::LivePath::DeadEnd reason;
  bool is_stated = false;  // In this epoch's log.
  bool was_ever_armed = false;
};

}  // namespace heapreel::preload
