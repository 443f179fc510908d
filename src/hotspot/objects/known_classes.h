#pragma once

// The JDK's classes that read as their contents. To add one, give it a row in known_classes.cpp.

#include "hotspot/objects/element_walk.h"

namespace heapreel::hotspot {

struct KnownClass {
  enum class Form : uint8_t {
    kList,  // Or a queue whose order is part of its value.
    kHeap,  // A priority queue.
    kSet,
    kMap,
    kWeakMap,
    kWrapper,  // Has the contents of the container in `field`.
    kKeySet,   // Is the set of the keys of the map in `field`, or of the elements of a list.
    kThreadLocal,
    kHolder,  // Holds one value, or none.
    kNumber,
    kText,
    kToken,  // Any other value with a text of its own, such as a date.
  };

  struct Parts {
    // Without a walk, the array whose first elements a container has. With one, a map that stands in for the container
    // in the releases that have this field.
    JdkName field;
    // The container's own word on its size: a field, or else a function. Without either, its elements are counted.
    JdkName count;
    int64_t (*size)(const JdkObject&) = nullptr;
    void (*walk)(ElementWalk&, const JdkObject&) = nullptr;
    void (*walk_bucket)(ElementWalk&, const JdkObject&, uint32_t hash) = nullptr;
    void (*walk_down)(ElementWalk&, const JdkObject&, KeyOrder) = nullptr;
    JdkName extra;  // A field that matters beside the contents, unless it is null.

    // A holder's value. Nothing if it is empty.
    std::optional<Value> (*held)(const JdkObject&) = nullptr;
    // A value's text. Nothing if its fields make no such value.
    std::optional<std::string> (*text)(const JdkObject&) = nullptr;
    bool is_mutable = false;  // Said of holders and values.
  };

  std::string_view name;
  Form form{};
  Parts parts;

  bool is_container() const { return form <= Form::kKeySet; }
  bool is_value() const { return form >= Form::kHolder; }
};

// By the display name of exactly that class. Null if there is none.
const KnownClass* known_class(std::string_view name);

const Recognition& recognize(const ObjectReader& reader, const ClassInfo& type);

}  // namespace heapreel::hotspot
