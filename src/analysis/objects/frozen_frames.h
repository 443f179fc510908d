#pragma once

#include <deque>

#include "analysis/objects/locals.h"
#include "analysis/objects/stack_frame.h"

namespace heapreel::analysis {

// The frames that virtual threads keep in the heap, in stack chunks.
class FrozenFrames {
 public:
  explicit FrozenFrames(const State& state);

  // The chunks of a java.lang.VirtualThread, innermost first. None if it has not started, or has ended.
  std::vector<hotspot::Object> chunks_of(const hotspot::Object& thread) const;
  // Appends a chunk's frames. False if it could not be walked to its end. The slots borrow from this object.
  bool walk(const hotspot::Object& chunk, std::vector<StackFrame>& frames, std::vector<FrameSlots>& slots);

 private:
  struct EpochSites {
    EpochSites(std::string stream, bool unmoved) : records(std::move(stream)), addresses_hold(unmoved) {}

    const std::string records;
    const FrameTable frames{records};
    const VariableTable variables{records};
    const bool addresses_hold;  // No collection has come since.
  };

  struct Site : format::FrozenSite {
    const EpochSites* epoch = nullptr;
  };

  class Walk;

  // The newest description. Null if there is none.
  const Site* site_at(Address place);

  const State& state_;
  std::optional<uint64_t> unread_epoch_;  // The newest.
  std::deque<EpochSites> epochs_;
  std::unordered_map<Address, Site> sites_;
};

}  // namespace heapreel::analysis
