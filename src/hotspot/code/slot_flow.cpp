#include "hotspot/code/slot_flow.h"

#include <algorithm>

namespace heapreel::hotspot {
namespace {

// One for each level of loops is enough, but for jumps that no compiler of Java makes.
constexpr int kMostSweeps = 200;

struct SlotAccess {
  uint32_t slot = 0;
  size_t type = 0;  // In SlotFlow::kTypes.
  bool reads = false;
  bool writes = false;
};

SlotAccess access_at(const BytecodeReader& code, int32_t bci) {
  constexpr size_t kReference = 4;
  const bool is_wide = code.byte(bci) == 196;
  const uint8_t opcode = code.byte(bci + (is_wide ? 1 : 0));
  const uint32_t operand = is_wide ? static_cast<uint16_t>(code.short_operand(bci + 1)) : code.byte(bci + 1);
  const auto among = [&](uint8_t first, uint8_t last) { return opcode >= first && opcode <= last; };
  if (among(21, 25)) return {operand, opcode - 21U, true};
  if (among(26, 45)) return {(opcode - 26U) % 4, (opcode - 26U) / 4, true};
  if (among(54, 58)) return {operand, opcode - 54U, false, true};
  if (among(59, 78)) return {(opcode - 59U) % 4, (opcode - 59U) / 4, false, true};
  if (opcode == 132) return {operand, 0, true, true};
  // The VM's own forms of aload_0 and iload.
  if (among(220, 223) || opcode == 236) return {0, kReference, true};
  if (among(224, 226) || opcode == 237) return {operand, 0, true};
  return {};
}

// jsr, ret, jsr_w, and a breakpoint, which hides the bytecode that it replaces.
bool defeats_analysis(uint8_t opcode) {
  return opcode == 168 || opcode == 169 || opcode == 201 || opcode == 202;
}

bool takes_two_slots(size_t type) {
  return SlotFlow::kTypes[type] == Type::kLong || SlotFlow::kTypes[type] == Type::kDouble;
}

uint64_t slot_bit(const SlotFlow::Method& method, uint32_t slot) {
  const uint32_t index = slot - method.first_slot;
  return index < SlotFlow::kSlots ? uint64_t{1} << index : 0;
}

uint64_t overwritten_by(const SlotFlow::Method& method, const SlotAccess& access) {
  if (!access.writes) return 0;
  return slot_bit(method, access.slot) | (takes_two_slots(access.type) ? slot_bit(method, access.slot + 1) : 0);
}

SlotFlow::Facts facts_after(const SlotFlow::Method& method, const SlotAccess& access, SlotFlow::Facts facts) {
  if (!access.writes) return facts;
  const uint64_t overwritten = overwritten_by(method, access);
  for (size_t type = 0; type < facts.holds.size(); ++type) {
    facts.holds[type] &= ~(overwritten | (takes_two_slots(type) ? slot_bit(method, access.slot - 1) : 0));
  }
  facts.holds[access.type] |= slot_bit(method, access.slot);
  facts.is_argument &= ~overwritten;
  return facts;
}

}  // namespace

std::optional<Type> SlotFlow::Facts::type_of(uint32_t index) const {
  for (size_t type = 0; type < holds.size(); ++type) {
    if ((holds[type] >> index & 1) != 0) return kTypes[type];
  }
  return std::nullopt;
}

void SlotFlow::Facts::add_argument(uint32_t index, Type type) {
  holds[std::ranges::find(kTypes, widened(type)) - kTypes.begin()] |= uint64_t{1} << index;
  is_argument |= uint64_t{1} << index;
}

// Says whether that changed anything.
bool SlotFlow::meet(int32_t bci, const Facts& facts) {
  Place& place = places_[bci];
  if (!place.is_reached) {
    place = {facts, 0, true};
    return true;
  }
  uint64_t lost = place.facts.is_argument & ~facts.is_argument;
  place.facts.is_argument &= facts.is_argument;
  for (size_t type = 0; type < facts.holds.size(); ++type) {
    lost |= place.facts.holds[type] & ~facts.holds[type];
    place.facts.holds[type] &= facts.holds[type];
  }
  return lost != 0;
}

std::optional<SlotFlow::Facts> SlotFlow::facts_at(const Method& method, const Facts& on_entry, int32_t bci) {
  const BytecodeReader& code = method.code;
  if (bci < 0 || bci >= code.size() || code.size() > std::ssize(places_)) return std::nullopt;
  for (int32_t at = 0; at < code.size(); ++at) places_[at].is_reached = false;
  meet(0, on_entry);
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    bool must_repeat = false;
    for (int32_t at = 0; at < code.size(); at = code.next(at)) {
      if (defeats_analysis(code.byte(at))) return std::nullopt;
      if (!places_[at].is_reached) continue;
      const Facts after = facts_after(method, access_at(code, at), places_[at].facts);
      code.for_each_successor(at, [&](int32_t next) { must_repeat |= meet(next, after) && next <= at; });
    }
    for (const Handler& handler : method.handlers) {
      if (handler.end > code.size() || handler.target >= code.size()) return std::nullopt;
      for (int32_t at = handler.start; at < handler.end; ++at) {
        if (places_[at].is_reached) must_repeat |= meet(handler.target, places_[at].facts);
      }
    }
    if (!must_repeat) return places_[bci].is_reached ? std::optional(places_[bci].facts) : std::nullopt;
  }
  return std::nullopt;
}

uint64_t SlotFlow::read_later(const Method& method, int32_t bci) {
  const BytecodeReader& code = method.code;
  for (int32_t at = 0; at < code.size(); ++at) places_[at].unchanged = 0;
  places_[bci].unchanged = ~uint64_t{0};
  uint64_t read = 0;
  bool must_repeat = true;
  for (int sweep = 0; must_repeat && sweep < kMostSweeps; ++sweep) {
    must_repeat = false;
    for (int32_t at = 0; at < code.size(); at = code.next(at)) {
      if (places_[at].unchanged == 0) continue;
      const SlotAccess access = access_at(code, at);
      if (access.reads) read |= places_[at].unchanged & slot_bit(method, access.slot);
      const uint64_t after = places_[at].unchanged & ~overwritten_by(method, access);
      code.for_each_successor(at, [&](int32_t next) {
        must_repeat |= next <= at && (after & ~places_[next].unchanged) != 0;
        places_[next].unchanged |= after;
      });
    }
  }
  return read;
}

}  // namespace heapreel::hotspot
