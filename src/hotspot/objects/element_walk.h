#pragma once

// One pass over a container's parts. The walks of lists and of maps are written with it.

#include <compare>

#include "hotspot/objects/jdk_object.h"

namespace heapreel::hotspot {

// What a container's iterator gives, or an entry of a map.
struct Element {
  Value key;  // Null but in a map.
  Value value;
  // What holds the value. There is no slot for an EnumSet's element. In an EnumMap, an IdentityHashMap or a WeakHashMap
  // the slot has a stand-in for null.
  Object owner;
  std::optional<Slot> slot;
  std::optional<Slot> key_slot;  // In the same owner.
  bool is_missing = false;       // The state lacks the slot's bytes.
};

// Return false to stop.
using ElementVisitor = FunctionRef<bool(const Element&)>;

// How a key is ordered against the one that is sought.
using KeyOrder = FunctionRef<std::partial_ordering(Value key)>;

class ElementWalk {
 public:
  // Passes over the first `start` elements.
  ElementWalk(ElementVisitor visit, uint64_t start) : visit_(visit), start_(start) {}

  static Element element(const JdkObject& owner, const std::optional<Slot>& slot);
  static Element entry(const JdkObject& node, JdkName key, JdkName value);

  // False once the visitor has had enough.
  bool give(const Element& element);
  // For a walk that can begin anywhere among its `total` elements: where to.
  uint64_t jump(uint64_t total) { return count_ = std::min(start_, total); }
  // An entry that the container still counts, and its iterator does not give.
  void pass_over() { ++count_; }
  // Notes whether the container's parts agree, and gives that back.
  bool expect(bool agrees) {
    is_mid_change_ |= !agrees;
    return agrees;
  }
  // Visits each node once, even in a loop, which threads that share a container without a lock can make. False if
  // `visit` gave false.
  bool follow(const JdkObject& first, JdkName link, FunctionRef<bool(const JdkObject&)> visit);

  uint64_t count() const { return count_; }
  bool has_stopped() const { return has_stopped_; }
  bool is_mid_change() const { return is_mid_change_; }

 private:
  ElementVisitor visit_;
  uint64_t start_;
  uint64_t count_ = 0;
  bool has_stopped_ = false;
  bool is_mid_change_ = false;
};

}  // namespace heapreel::hotspot
