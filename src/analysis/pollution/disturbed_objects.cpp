#include "analysis/pollution/disturbed_objects.h"

#include <algorithm>

#include "analysis/objects/thread_locals.h"

namespace heapreel::analysis {
namespace {

bool has_collection_between(const format::Recording& recording, uint64_t from, uint64_t to) {
  return recording.entry(from).collections != recording.entry(to).collections;
}

}  // namespace

// `waiting` are objects to read again. Those that they lead to, and new classes, are read if they are not yet known.
void DisturbedObjects::explore(const State& state, std::vector<Address> waiting, FunctionRef<void(Edge)> add_edge) {
  const hotspot::ObjectReader& reader = state.objects();
  for (const auto* type : state.classes().all()) {
    if (!known_->contains(type->mirror) && scope_.takes_statics_of(state, *type) && known_->insert(type->mirror))
      waiting.push_back(type->mirror);
  }
  // A level at a time, in order of address, since a jump may cost a decompression.
  while (!waiting.empty()) {
    std::ranges::sort(waiting);
    for (const Address address : std::exchange(waiting, {})) {
      const auto object = reader.object_at(address);
      if (!object) continue;
      for (Address page = (address + 1).page_ceiling(); page < object->range().end; page += kPageSize)
        reaching_into_[page] = address;
      if (is_thread_local(reader, *object)) thread_locals_.insert(address);
      const auto* const mirrored = reader.mirrored_class(*object);
      const bool is_open = mirrored != nullptr ? scope_.takes_statics_of(state, *mirrored)
                                               : scope_.inside(*object->type) != StaticScope::Inside::kSealed;
      if (!is_open) continue;
      reader.for_each_reference(*object, [&](const hotspot::Reference& reference) {
        const hotspot::FieldInfo* const field = reference.slot.field;
        if (field != nullptr &&
            (field->injected || field->name == "discovered" || (mirrored != nullptr && !field->is_static())))
          return;
        add_edge({reference.target, address});
        if (known_->insert(reference.target)) waiting.push_back(reference.target);
      });
    }
  }
}

void DisturbedObjects::start_at(const State& state) {
  known_.emplace(format::HeapLayout{{{state.timeline()->recording().run().heap}}});
  first_edges_.clear();
  later_edges_.clear();
  reaching_into_.clear();
  thread_locals_.clear();
  explore(state, {}, [&](Edge edge) { first_edges_.push_back(edge); });
  std::ranges::sort(first_edges_);
}

std::vector<Address> DisturbedObjects::changed_between(const State& from, const State& to) const {
  std::set<Address> pages;
  for (uint64_t epoch = from.epoch() + 1; epoch <= to.epoch(); ++epoch) {
    for (const format::StoredRun& run : to.timeline()->recording().stored_runs(epoch)) {
      for (Address page = run.range.begin; page < run.range.end; page += kPageSize) {
        if (reaching_into_.contains(page) || known_->first_in({page, page + kPageSize})) pages.insert(page);
      }
    }
  }
  std::vector<Address> changed;
  for (const Address page : pages) {
    const AddressRange whole{page, page + kPageSize};
    std::array<char, kPageSize> earlier;
    std::array<char, kPageSize> later;
    PageMask left_out;
    const bool is_read =
        from.memory().read_page(page, earlier.data(), left_out) && to.memory().read_page(page, later.data(), left_out);
    const auto look_at = [&](Address address) {
      const auto object = to.objects().object_at(address);
      // Locks and hashes change the first word.
      const size_t begin = std::max(address + kWordSize, page) - page;
      const size_t end = object ? std::min(object->range().end, whole.end) - page : kPageSize;
      if (!is_read || (begin < end && std::memcmp(&earlier[begin], &later[begin], end - begin) != 0))
        changed.push_back(address);
    };
    if (const auto first = reaching_into_.find(page); first != reaching_into_.end()) look_at(first->second);
    for (Address next = known_->first_in(whole); next; next = known_->first_in({next + kWordSize, whole.end}))
      look_at(next);
  }
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  return changed;
}

void DisturbedObjects::absorb(const State& state, std::vector<Address> changed) {
  explore(state, std::move(changed), [&](Edge edge) {
    if (!std::ranges::binary_search(first_edges_, edge)) later_edges_.insert(edge);
  });
}

void DisturbedObjects::compare(const State& before, const State& after) {
  const format::Recording& recording = after.timeline()->recording();
  const std::optional<uint64_t> known_at = std::exchange(epoch_, before.epoch());
  disturbed_.clear();
  if (has_collection_between(recording, before.epoch(), after.epoch())) return known_.reset();
  if (!known_ || has_collection_between(recording, *known_at, before.epoch())) {
    start_at(before);
  } else {
    absorb(before, changed_between(State(before.timeline(), *known_at), before));
  }

  std::vector<Address> waiting = changed_between(before, after);
  waiting.insert(waiting.end(), thread_locals_.begin(), thread_locals_.end());
  while (!waiting.empty()) {
    const Address object = waiting.back();
    waiting.pop_back();
    if (!disturbed_.insert(object).second) continue;
    const auto add_holders = [&](auto edge, auto end) {
      for (; edge != end && edge->first == object; ++edge) waiting.push_back(edge->second);
    };
    add_holders(std::ranges::lower_bound(first_edges_, Edge{object, {}}), first_edges_.end());
    add_holders(later_edges_.lower_bound({object, {}}), later_edges_.end());
  }
}

}  // namespace heapreel::analysis
