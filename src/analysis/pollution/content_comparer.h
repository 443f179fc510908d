#pragma once

#include <deque>

#include "analysis/pollution/disturbed_objects.h"
#include "analysis/pollution/element_pairs.h"
#include "analysis/pollution/leftover.h"

namespace heapreel::analysis {

// Compares what static fields lead to in two states, by content: a map by its entries, however they lie, and an object
// with an equal one in its place as no change.
class ContentComparer {
 public:
  // What the comparisons that end in one state share.
  struct Work {
    const State& after;
    StaticScope& scope;
    const DisturbedObjects& disturbed;
    std::vector<Leftover> found;
    std::unordered_set<Address> opened_earlier;  // In `after`. Another comparison has had an earlier look at them.
  };

  ContentComparer(const State& before, Work& work) : before_(before), work_(work) {}

  // `earlier` is the field's value in the earlier state.
  void add_static(const hotspot::ClassTable::Entry& type, const hotspot::FieldInfo& field, hotspot::Value earlier);
  // The same for one that is known to differ, and that is not to be looked into.
  Leftover& report_static(const hotspot::ClassTable::Entry& type, const hotspot::FieldInfo& field,
                          hotspot::Value earlier);
  // Level by level, so that each difference is found by its shortest path.
  void run();

  // Only by what the recorder saw.
  bool is_another_object(Address earlier, Address later) const;

 private:
  static constexpr size_t kRoot = SIZE_MAX;

  // One step of a path.
  struct Step {
    size_t parent = kRoot;
    size_t root = 0;
    std::optional<hotspot::Value> before;
    std::optional<hotspot::Value> after;
    Address owner;  // In the later state, as is the slot.
    Address slot;
    // Its name is the first of these that is there.
    const hotspot::FieldInfo* field = nullptr;
    std::optional<hotspot::Value> key;
    Address thread;
    std::optional<uint64_t> position;
  };

  struct Root {
    size_t listed = 0;
    size_t last = 0;  // In Work::found.
  };

  Step static_step(const hotspot::ClassTable::Entry& type, const hotspot::FieldInfo& field, hotspot::Value earlier);
  Step below(size_t parent) const { return {parent, steps_[parent].root}; }
  void consider(const Step& step);
  void open(size_t index);
  void open_fields(size_t index, const hotspot::Object& earlier, const hotspot::Object& later,
                   std::span<const hotspot::FieldInfo* const> fields);
  void open_array(size_t index, const hotspot::Object& earlier, const hotspot::Object& later);
  void open_container(size_t index, const hotspot::Object& object, const hotspot::Container& earlier,
                      const hotspot::Container& later);
  void open_thread_local(size_t index, const hotspot::Object& earlier, const hotspot::Object& later);
  void report(const Step& step);
  std::string path_of(const Step& step) const;

  const State& before_;
  Work& work_;
  const State& after_ = work_.after;
  const Identity identity_{before_, after_};
  std::deque<Step> steps_;  // Those whose two objects must be opened.
  std::vector<Root> roots_;
  std::set<std::pair<Address, Address>> opened_;
};

}  // namespace heapreel::analysis
