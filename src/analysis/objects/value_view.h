#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// A value as a Java programmer thinks of it, copied out of its state.
struct ValueView {
  enum class Kind : uint8_t {
    kNull,
    kPrimitive,  // Or a box, an atomic number or the like.
    kString,     // Or a builder of one.
    kName,       // An enum constant, a class, or a value such as a BigDecimal or a date.
    kBroken,     // A reference to what is no object.
    kUnknown,
    kUnopened,  // An object below the depth asked for, or one that is already shown.
    kFields,
    kSequence,  // Or a set.
    kMap,       // Keys and values take turns in `children`.
    kHolder,    // An Optional or an AtomicReference. Its one child is what it holds, if anything.
  };

  Kind kind = Kind::kNull;
  std::string type;
  Address address;
  hotspot::Value primitive;
  std::string text;
  std::optional<uint64_t> length;  // Of a whole sequence or map.
  bool truncated = false;
  std::string label;  // Its field's name, in a kFields parent.
  std::vector<ValueView> children;
  std::vector<ValueView> own_fields;  // What an opened container has beside its contents, as in a subclass.
  uint64_t start = 0;                 // The position of the first element or entry in `children`.
  bool mid_change = false;            // An opened container's parts disagree, so `children` may lack some.
  bool is_mutable = false;            // It is shown as a value, but can change in place.
  // The object and the slot that hold it in its parent. Null if there are none.
  Address slot_owner;
  Address slot_address;
};

struct ViewOptions {
  static constexpr uint64_t kMaxDepth = 100;

  uint64_t depth = 1;    // How many levels of objects to open.
  uint64_t limit = 100;  // Elements or entries of each.
  bool raw = false;      // Show strings, boxes, enums and containers as their fields.
  uint64_t start = 0;    // The first element or entry to show of the outermost object.
};

// `slot`, if given, holds the value and gives a null its type. Strings inside objects are cut at 1,000 characters.
ValueView view_of(const State& state, hotspot::Value value, const ViewOptions& options,
                  const hotspot::Slot* slot = nullptr);

// Opens nothing, and cuts a long string.
ValueView brief_view(const State& state, hotspot::Value value);

}  // namespace heapreel::analysis
