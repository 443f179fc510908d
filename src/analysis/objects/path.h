#pragma once

#include "analysis/objects/dead_end.h"
#include "analysis/objects/value_order.h"
#include "analysis/objects/value_view.h"

namespace heapreel::analysis {

using protocol::Comparison;
using protocol::Literal;
using protocol::Path;

// A slot that a path went through.
struct Link {
  hotspot::Object owner;
  hotspot::Slot slot;
  hotspot::Value value;
  std::string text;  // The path up to and including it.
};

// Where a path ends. It points into the state's class table.
struct Destination {
  hotspot::Value value;
  std::vector<Link> links;  // None for a bare address or class. An array's length adds none.
  // The recorder follows only fields, arrays, ArrayLists and hash maps. For it, these replace parts of the path's text.
  struct Respelling {
    size_t start = 0;
    size_t length = 0;
    std::string text;
  };
  std::vector<Respelling> respellings;
  bool can_be_watched = true;

  // The path's text, or a start of it, as --watch needs it. Empty if there is no such way.
  std::string for_watch(std::string text) const;
  // The last link, if it is what holds `value`.
  const Link* holder() const { return links.empty() || links.back().value != value ? nullptr : &links.back(); }
};

enum class Hints : uint8_t { kNearestNames, kNone };

// Reads only the objects on the way. Throws DeadEnd.
Destination evaluate(const State& state, const Path& path, Hints hints = Hints::kNearestNames);

// The same, with nothing for a dead end.
std::optional<Destination> try_evaluate(const State& state, const Path& path);

// The object that a path ends at. Throws Error if it ends at anything else.
hotspot::Object require_object(const State& state, const Path& path);

// The address that a path ends at, be it an object's or not. Throws Error if it ends at null or a primitive.
Address require_address(const State& state, const Path& path);

// What a path ends at. Throws Error if it leads nowhere.
ValueView view_at(const State& state, const Path& path, const ViewOptions& options);

// The same path from an address, if it starts at a local variable. Only that means something in other states. Throws
// Error if the variable holds no object.
Path from_address(const State& state, const Path& path);

}  // namespace heapreel::analysis
