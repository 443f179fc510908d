#include "hotspot/code/operand_stack.h"

#include <bit>

#include "hotspot/code/bytecodes.h"

namespace heapreel::hotspot {
namespace {

struct StackEffect {
  int pops = 0;
  int pushes = 0;
};

// Typed bytecodes come in the order int, long, float, double, reference.
constexpr int slots_of_type(int position) {
  return position == 1 || position == 3 ? 2 : 1;
}

constexpr std::optional<StackEffect> effect_of(int opcode) {
  const auto among = [&](int first, int last) { return opcode >= first && opcode <= last; };
  const auto typed = [&](int first, int each = 1) { return slots_of_type((opcode - first) / each); };
  const int wide_if_odd = 1 + opcode % 2;

  if (opcode == 0 || opcode == 132) return {{0, 0}};                               // nop, iinc
  if (among(21, 25)) return {{0, typed(21)}};                                      // Loads
  if (among(26, 45)) return {{0, typed(26, 4)}};                                   //
  if (among(220, 226) || among(236, 237)) return {{0, 1}};                         // The VM's own loads
  if (among(46, 53)) return {{2, typed(46)}};                                      // Loads of elements
  if (among(54, 58)) return {{typed(54), 0}};                                      // Stores
  if (among(59, 78)) return {{typed(59, 4), 0}};                                   //
  if (among(79, 86)) return {{2 + typed(79), 0}};                                  // Stores of elements
  if (among(87, 88)) return {{opcode - 86, 0}};                                    // pop, pop2
  if (among(96, 115) || among(126, 131)) return {{2 * wide_if_odd, wide_if_odd}};  // Arithmetic
  if (among(116, 119)) return {{wide_if_odd, wide_if_odd}};                        // Negation
  if (among(120, 125)) return {{wide_if_odd + 1, wide_if_odd}};                    // Shifts
  if (among(133, 152)) {                                                           // Conversions, comparisons
    return {{"11122211122211142244"[opcode - 133] - '0', "21211212212111111111"[opcode - 133] - '0'}};
  }
  if (among(153, 158) || among(198, 199) || among(kMonitorEnter, kMonitorExit)) return {{1, 0}};
  if (among(159, 166)) return {{2, 0}};                 // Branches on two values
  if (opcode == 190 || opcode == 193) return {{1, 1}};  // arraylength, instanceof
  if (opcode == 192) return {{0, 0}};                   // checkcast
  return std::nullopt;
}

}  // namespace

void OperandStack::push(int slots, Operand operand) {
  if (size_ + slots > static_cast<int>(slots_.size())) forget();
  for (; slots > 0; --slots) slots_[size_++] = operand;
}

void OperandStack::duplicate(int slots, int beneath) {
  const std::array<Operand, 4> top = {at(0), at(1), at(2), at(3)};
  pop(slots + beneath);
  for (int depth = slots; depth-- > 0;) push(1, top[depth]);
  for (int depth = slots + beneath; depth-- > 0;) push(1, top[depth]);
}

void OperandStack::run(const BytecodeReader& code, int32_t bci) {
  const uint8_t opcode = code.byte(bci);
  const auto among = [&](int first, int last) { return opcode >= first && opcode <= last; };
  const auto constant = [&](int slots, int64_t bits) { push(slots, {format::KnownValue::kConstant, bits}); };
  const auto object_from = [&](int slots) {
    pop(slots);
    push(1, {format::KnownValue::kNotNull});
  };

  if (opcode == 1) return constant(1, 0);
  if (among(2, 8)) return constant(1, opcode - 3);
  if (among(9, 10)) return constant(2, opcode - 9);
  if (among(11, 13)) return constant(1, std::bit_cast<int32_t>(static_cast<float>(opcode - 11)));
  if (among(14, 15)) return constant(2, std::bit_cast<int64_t>(static_cast<double>(opcode - 14)));
  if (opcode == 16) return constant(1, static_cast<int8_t>(code.byte(bci + 1)));
  if (opcode == 17) return constant(1, code.short_operand(bci));
  if (among(89, 94)) return duplicate(1 + (opcode - 89) / 3, (opcode - 89) % 3);
  if (allocates(opcode)) return object_from(opcode == 187 ? 0 : opcode == 197 ? code.byte(bci + 3) : 1);
  // A string, a method handle or a computed constant, which may be null.
  if (among(230, 231)) return push(1, {});

  const std::optional<StackEffect> effect = effect_of(opcode);
  if (!effect) return forget();
  pop(effect->pops);
  push(effect->pushes, {});
}

}  // namespace heapreel::hotspot
