#pragma once

#include <array>

#include "hotspot/code/bytecode_reader.h"
#include "hotspot/value.h"

namespace heapreel::hotspot {

// What a method's bytecodes prove of its local slots at one place, 64 slots at a time. Safe in the child. About 4 MiB
// in size, of which a method touches 64 bytes for each of its own.
class SlotFlow {
 public:
  static constexpr uint32_t kSlots = 64;
  // The types that a slot can have, in the order of their bytecodes.
  static constexpr std::array kTypes = {Type::kInt, Type::kLong, Type::kFloat, Type::kDouble, Type::kReference};

  // As the VM keeps it.
  struct Handler {
    uint16_t start, end, target, caught_class;
  };

  // Each has a bit for a slot, which is set if that holds on every way to the place.
  struct Facts {
    std::array<uint64_t, kTypes.size()> holds;
    uint64_t is_argument;  // Nothing has been stored there since the call.

    // `index` counts from the first of the 64.
    std::optional<Type> type_of(uint32_t index) const;
    void add_argument(uint32_t index, Type type);
  };

  struct Method {
    BytecodeReader code;
    std::span<const Handler> handlers;
    uint32_t first_slot = 0;
  };

  // Nothing for code with subroutines or a debugger's breakpoints, and for a place that cannot be reached.
  std::optional<Facts> facts_at(const Method& method, const Facts& on_entry, int32_t bci);
  // The slots whose values the method can still read from `bci` on, without an exception. A JIT must keep at least
  // these. Only for a place that has facts.
  uint64_t read_later(const Method& method, int32_t bci);

 private:
  static constexpr size_t kMaxCodeSize = 1 << 16;

  struct Place {
    Facts facts;
    uint64_t unchanged;
    bool is_reached;
  };

  bool meet(int32_t bci, const Facts& facts);

  std::array<Place, kMaxCodeSize> places_;
};

}  // namespace heapreel::hotspot
