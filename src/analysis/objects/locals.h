#pragma once

#include "analysis/objects/value_view.h"
#include "format/local_records.h"

namespace heapreel::analysis {

// A local variable or an argument that is in scope.
struct LocalVariable {
  std::string name;  // Empty if the class has no variable table.
  int32_t slot = 0;
  std::string type;  // As declared, or as far as the bytecodes tell.
  bool is_receiver = false;
  bool discarded = false;               // The JIT kept no value, and `view` is unknown.
  bool scalar_replaced = false;         // It is an object outside the heap, which `view` shows opened.
  std::optional<hotspot::Value> value;  // Nothing in those two cases.
  ValueView view;

  // What a path calls it: its name, "this", or as in "local3".
  std::string label() const { return !name.empty() ? name : is_receiver ? "this" : "local" + std::to_string(slot); }
};

// The Variables records of one stream, which it borrows.
class VariableTable {
 public:
  explicit VariableTable(format::Bytes records);

  // Variable records.
  format::Bytes at(uint64_t frame_key) const;

 private:
  std::unordered_map<uint64_t, format::Bytes> variables_;
};

// All that is recorded of one frame's locals.
struct FrameSlots {
  // Throws DamageError.
  void take(const format::Locals& record);

  format::Bytes variable_records;
  bool is_interpreted = false;
  std::vector<format::ScalarValue> values;
  bool may_have_been_compiled = false;
  bool may_have_been_inlined = false;
};

// Fills in a variable that holds the scalar-replaced object of that id, if anything is known of it.
using ScalarResolver = FunctionRef<void(int32_t depth, uint64_t id, LocalVariable& variable)>;

// For the frames of one stack, innermost first.
std::vector<std::vector<LocalVariable>> read_locals(const State& state, std::span<const FrameSlots> frames,
                                                    ScalarResolver resolve_scalar);

}  // namespace heapreel::analysis
