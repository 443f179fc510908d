#pragma once

#include <set>

#include "analysis/objects/value_view.h"

namespace heapreel::analysis {

// The objects that compiled code keeps in its frames, and never put in the heap.
class ScalarObjects {
 public:
  explicit ScalarObjects(const State& state);

  // Null if the frame holds none of that id.
  const format::ScalarObject* find(Address thread, int32_t depth, uint64_t id) const;
  ValueView view(const format::ScalarObject& object);

 private:
  ValueView view(const format::ScalarObject& object, int nesting);
  ValueView view(const format::ScalarObject& holder, format::ScalarValue value, hotspot::Type type, int nesting);

  const State& state_;
  std::map<std::tuple<Address, int32_t, uint32_t>, format::ScalarObject> by_place_;
  // Objects may hold each other, so each is opened once.
  std::set<uint32_t> opened_;
};

}  // namespace heapreel::analysis
