#pragma once

#include "analysis/state/object_edges.h"

namespace heapreel::analysis {

// Something outside the heap that keeps an object alive.
struct Root : format::Root {
  // Set for a class that cannot be unloaded. `object` is then its mirror, and `kind` means nothing.
  const hotspot::ClassInfo* type = nullptr;
};

// Whether the class belongs to one of the JDK's own loaders, which live as long as the VM.
bool is_permanent(const State& state, const hotspot::ClassTable::Entry& type);

// Classes first. Conservative words that are no object's start are left out.
std::vector<Root> roots_of(const State& state);
std::vector<Address> objects_of(const std::vector<Root>& roots);

// The objects that `starts` reach through references no weaker than `weakest`. `visit` sees each once, in an order that
// suits the page cache.
hotspot::AddressBitmap trace(
    const State& state, std::span<const Address> starts, hotspot::Strength weakest,
    FunctionRef<void(const hotspot::Object&)> visit = [](const hotspot::Object&) {});

// The same, through the edges that `follows` accepts. Whenever it runs out of objects, it goes on from what
// `next_start` gives, until that is null.
hotspot::AddressBitmap trace_through(
    const State& state, std::span<const Address> starts, FunctionRef<bool(const hotspot::Reference&)> follows,
    FunctionRef<void(const hotspot::Object&)> visit, FunctionRef<Address()> next_start = [] { return Address(); });

// The objects that an ordinary full collection would keep. Traced on first use.
const hotspot::AddressBitmap& reachable_objects(const State& state);

}  // namespace heapreel::analysis
