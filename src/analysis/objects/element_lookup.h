#pragma once

// What the brackets of a path pick out of a container or a ThreadLocal.

#include "analysis/state/state.h"
#include "hotspot/objects/containers.h"
#include "protocol/path_syntax.h"

namespace heapreel::analysis {

struct Lookup {
  std::optional<hotspot::Element> found;
  std::string failure;    // Why there is none.
  bool is_usual = false;  // It is at an index, or under a key in the bucket of the literal's own hash.
};

// `typed` is what stands between the brackets. Unless `is_thorough`, a large hash table of strings or boxes is taken at
// its bucket's word.
Lookup look_up(const hotspot::ObjectReader& reader, const hotspot::Container& container, const protocol::Literal& index,
               std::string_view typed, bool is_thorough);

// By a thread's name, or its address.
Lookup look_up_thread(const State& state, const hotspot::Object& thread_local_object, const protocol::Literal& index);

}  // namespace heapreel::analysis
