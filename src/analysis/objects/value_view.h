#pragma once

#include "analysis/objects/path.h"

namespace heapreel::analysis {

// A value as a Java programmer thinks of it, copied out of its state.
struct ValueView {
  enum class Kind : uint8_t {
    kNull,
    kPrimitive,  // Or a box.
    kString,
    kName,    // An enum constant or a class.
    kBroken,  // A reference to what is no object.
    kUnknown,
    kUnopened,  // An object below the depth asked for, or one that is already shown.
    kFields,
    kSequence,
    kMap,  // Keys and values take turns in `children`.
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
};

struct ViewOptions {
  static constexpr uint64_t kMaxDepth = 100;

  uint64_t depth = 1;    // How many levels of objects to open.
  uint64_t limit = 100;  // Elements or entries of each.
  bool raw = false;      // Show strings, boxes, enums and containers as their fields.
};

// `slot`, if given, holds the value and gives a null its type. Strings inside objects are cut at 1,000 characters.
ValueView view_of(const State& state, hotspot::Value value, const ViewOptions& options,
                  const hotspot::Slot* slot = nullptr);

// What a path ends at. Throws Error if it leads nowhere.
ValueView view_at(const State& state, const Path& path, const ViewOptions& options);

// Opens nothing, and cuts a long string.
ValueView brief_view(const State& state, hotspot::Value value);

}  // namespace heapreel::analysis
