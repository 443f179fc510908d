#pragma once

#include "dap/data_ids.h"
#include "dap/framing.h"
#include "dap/handles.h"

namespace heapreel::dap {

struct Variable {
  std::string name;
  ValueView view;
  std::string path;  // An expression for it, or empty.
  std::string text;  // Printable. If it is empty, the view gives it.
  std::string way;   // A path to its slot from its container's address, or empty.
};

// The trees of values that a client opens at one stop. Every method may throw Error.
class Variables {
 public:
  // Earlier references no longer count.
  void show(std::shared_ptr<const State> state);

  // These two give a variablesReference.
  uint64_t add_list(std::vector<Variable> variables) { return nodes_.add({.variables = std::move(variables)}); }
  // With `is_raw`, a container shows its fields.
  uint64_t add_object(Address object, const std::string& path, bool is_raw = false) {
    return nodes_.add({object, path, is_raw});
  }

  // As the protocol's Variable.
  Json describe(const Variable& variable);

  enum class Part : uint8_t { kAll, kNamed, kIndexed };
  // A count of 0 means all.
  Json children(uint64_t reference, Part part, uint64_t start, uint64_t count);

  // Throws unless it is a reference of this stop.
  void require(uint64_t reference) { nodes_.at(reference); }
  DataId data_id(uint64_t reference, const std::string& name);

 private:
  struct Node {
    Address object;  // Null for a list.
    std::string path;
    bool is_raw = false;
    uint64_t first = 0;               // The element that it starts at.
    std::vector<Variable> variables;  // Of an object: those that the client has had.
  };

  ValueView open(const Node& node, uint64_t start, uint64_t count) const;

  std::shared_ptr<const State> state_;
  Handles<Node> nodes_{"variablesReference"};
};

}  // namespace heapreel::dap
