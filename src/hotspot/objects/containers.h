#pragma once

// Arrays and the JDK's collections and maps, and their subclasses, seen as their contents.

#include "hotspot/objects/known_classes.h"

namespace heapreel::hotspot {

// The first `length` elements of `array`.
struct Sequence {
  Object array;
  uint32_t length = 0;
};

// It borrows its reader.
class Container {
 public:
  enum class Kind : uint8_t { kSequence, kSet, kMap };
  // In the middle of a change, or damaged, its parts disagree: a loop, say, or a size that is not its elements' count.
  enum class Condition : uint8_t { kWhole, kMidChange };

  // Nothing for other objects, for a wrapper around one of those, and before a constructor has set the container up.
  static std::optional<Container> of(const ObjectReader& reader, const Object& object);

  Kind kind() const;
  // Whether the order is part of its value, as in a list or a FIFO queue, and not in a set, a map or a priority queue.
  bool is_ordered() const { return kind() == Kind::kSequence && form() == KnownClass::Form::kList; }
  // Whether a collection can take entries away. Those that one has cleared are left out.
  bool holds_weakly() const { return form() == KnownClass::Form::kWeakMap; }
  // What its size() would say. It takes a walk where the container keeps no count, or holds weakly.
  uint64_t size() const;

  // In the order of its iterator, from the element `start` on, which an array under it reaches at once. A set's
  // elements are values. The condition is that of the part that was read.
  Condition for_each(ElementVisitor visit, uint64_t start = 0) const;
  // The elements that may have this hashCode(), or their keys may. False, with no visit, if it is no hash table.
  bool for_each_near(int32_t hash_code, ElementVisitor visit) const;
  // Visits the element that a search of a tree ends at. The tree may have another order, so a miss proves nothing.
  void descend(KeyOrder order_of, ElementVisitor visit) const;
  // The array, if the elements are its first ones.
  std::optional<Sequence> as_sequence() const;

  // The container inside all wrappers, and the steps of a path to it, as in ".c.map". No steps if a subclass's fields
  // may be in their way.
  const Object& innermost() const { return inner_.object(); }
  std::optional<std::string> steps_to_innermost() const;
  // The innermost's fields that hold the array of as_sequence() and the size(), if it has such.
  std::optional<Slot> array_slot() const;
  std::optional<Slot> size_slot() const;

  // The slots of the object itself that matter beside its contents: a subclass's fields, the defaults of a Properties,
  // and a wrapper's way to a container that has such slots.
  std::vector<Slot> own_slots() const;

 private:
  Container(const JdkObject& outer, const JdkObject& inner, const KnownClass* known, bool is_key_set)
      : outer_(outer), inner_(inner), known_(known), is_key_set_(is_key_set) {}

  KnownClass::Form form() const { return known_ != nullptr ? known_->form : KnownClass::Form::kList; }
  bool has_entries() const { return form() == KnownClass::Form::kMap || holds_weakly(); }
  JdkObject array() const;
  std::optional<int64_t> claimed_size() const;
  void walk_array(ElementWalk& walk) const;
  Element as_seen(const Element& element) const;

  JdkObject outer_;
  JdkObject inner_;          // Inside all wrappers.
  const KnownClass* known_;  // Of `inner_`. Null for an array.
  bool is_key_set_;
};

}  // namespace heapreel::hotspot
