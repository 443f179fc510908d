#pragma once

#include "hotspot/live/live_fields.h"
#include "protocol/path_syntax.h"

namespace heapreel::hotspot {

// Follows a watched path through the running VM's heap, by the rules that the reader applies to a state.
// After construction it is safe in the handler, while no object moves.
class LivePath {
 public:
  using Slots = LiveFields::Slots;
  // Gets all slots on which the outcome depends, and gives the first one's value. Nothing ends the walk.
  using LinkReader = FunctionRef<std::optional<Value>(const Slots&)>;

  // A class that the path can start at. Of several, the least is meant.
  struct Start {
    uint32_t steps = 0;  // That spell its name.
    bool is_loose = false;
    auto operator<=>(const Start&) const = default;
  };

  // Why a path leads nowhere: the part of it that does lead somewhere, then a phrase.
  struct DeadEnd {
    std::string_view so_far;
    std::string_view why;
    bool operator==(const DeadEnd&) const = default;
  };

  struct End {
    std::optional<Slots> slots;
    DeadEnd dead_end;
  };

  LivePath(const LiveFields& fields, protocol::WatchPath watch);

  // `class_name` is dotted, and otherwise as the VM has it.
  bool may_start_at(std::string_view class_name) const;
  std::optional<Start> start_at(Address klass, std::string_view class_name) const;

  End follow(Address klass, Start start, LinkReader read_link) const;
  // As the VM spells it. Empty if the path ends in an index or a key.
  std::string_view last_field() const { return watch_.path.steps.back().field; }

 private:
  std::string_view text_before(size_t step) const;
  std::optional<Slots> take_index(Address object, size_t step, LinkReader read_link) const;
  std::optional<Slots> take_key(const Slots& table_field, size_t step, LinkReader read_link) const;
  std::optional<Slots> search_bucket(Address table, uint32_t hash, size_t step, LinkReader read_link) const;
  std::optional<Slots> search_chain(Address node, size_t step, LinkReader read_link) const;
  bool is_key(Address object, const protocol::Literal& key) const;

  const LiveFields& fields_;
  protocol::WatchPath watch_;                     // Its steps' fields are as the VM spells them, and its text as typed.
  std::vector<std::string> class_names_;          // For each step, the text before it as the VM would spell it.
  std::vector<std::vector<int32_t>> hash_codes_;  // For each step.
};

}  // namespace heapreel::hotspot
