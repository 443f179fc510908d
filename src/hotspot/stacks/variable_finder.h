#pragma once

#include "format/local_records.h"
#include "hotspot/code/metadata.h"
#include "hotspot/code/method_tables.h"
#include "hotspot/code/slot_flow.h"

namespace heapreel::hotspot {

// Finds the variables that hold a value at a place in a method. A variable table gives their names and scopes, but it
// is not verified, so the bytecodes decide what a slot holds. Safe in the child. About 5 MiB in size.
class VariableFinder {
 public:
  VariableFinder(const memory::Memory& memory, const Metadata& metadata, const MethodTables& tables)
      : memory_(memory), metadata_(metadata), tables_(tables) {}

  // Variable records, which last until the next call.
  format::Bytes variables_at(Address method, int32_t bci);

 private:
  // Each of a method's parameters with its slot. The receiver's signature is empty.
  using ParameterVisitor = FunctionRef<void(uint32_t slot, format::Bytes signature)>;

  // What is known of 64 slots.
  struct Slots {
    uint32_t first = 0;
    std::optional<SlotFlow::Facts> facts;
    uint64_t read_later = 0;

    bool has(uint32_t slot) const { return slot - first < SlotFlow::kSlots; }
    bool is_set(uint64_t mask, uint32_t slot) const { return (mask >> (slot - first) & 1) != 0; }
  };

  void for_each_parameter(const MethodTables::Tables& tables, ParameterVisitor visit);
  void add_named(const MethodTables::Tables& tables, const Slots& slots, int32_t bci, format::RecordSink& sink);
  void add_unnamed(const MethodTables::Tables& tables, const Slots& slots, format::RecordSink& sink);

  const memory::Memory& memory_;
  const Metadata& metadata_;
  const MethodTables& tables_;
  SlotFlow flow_;
  std::array<uint8_t, 1 << 16> code_;
  std::array<SlotFlow::Handler, 1 << 16> handlers_;
  std::array<char, 1 << 17> names_;
  std::array<char, 1 << 17> records_;
};

}  // namespace heapreel::hotspot
