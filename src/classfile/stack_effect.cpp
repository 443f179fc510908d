#include "classfile/stack_effect.h"

namespace heapreel::classfile {
namespace {

// A digit for each opcode; 0 where it depends on the operands.
constexpr std::string_view kPops =
    "00000000000000000000000000000000000000000000002222"  // 0
    "22221212111112222111122221111343433331212323422424"  // 50
    "24242424242424241212232323242424011122211122211142"  // 100
    "24411111122222222000111212100000000000111111110011"  // 150
    "00";                                                 // 200
constexpr std::string_view kPushes =
    "01111111122111221111212121111122221111222211111212"  // 0
    "11110000000000000000000000000000000000023445621212"  // 50
    "12121212121212121212121212121212021211212212111111"  // 100
    "11100000000000000010000000000000000001111011000000"  // 150
    "01";                                                 // 200

StackEffect effect_of_call(std::string_view descriptor) {
  Cursor in(descriptor);
  if (in.u1() != '(') malformed("a method's descriptor has no parameters");
  StackEffect effect;
  for (uint8_t letter = in.u1(); letter != ')'; letter = in.u1()) {
    effect.pops += slots_of(static_cast<char>(letter));
    while (letter == '[') letter = in.u1();
    if (letter != 'L') continue;
    while (letter != ';') letter = in.u1();
  }
  effect.pushes = slots_of(static_cast<char>(in.u1()));
  return effect;
}

}  // namespace

StackEffect stack_effect(const Instruction& instruction, const ConstantPool& pool) {
  const uint8_t opcode = instruction.opcode();
  if (opcode >= kGetstatic && opcode <= kPutfield) {
    const uint32_t value = slots_of(pool.field(instruction.constant()).descriptor[0]);
    const uint32_t receiver = opcode >= kGetfield ? 1 : 0;
    return opcode == kGetstatic || opcode == kGetfield ? StackEffect{receiver, value}
                                                       : StackEffect{receiver + value, 0};
  }
  if (opcode >= kInvokevirtual && opcode <= kInvokedynamic) {
    StackEffect effect = effect_of_call(pool.name_and_type(instruction.constant()).descriptor);
    if (opcode != kInvokestatic && opcode != kInvokedynamic) ++effect.pops;
    return effect;
  }
  if (opcode == kMultianewarray) return {static_cast<uint8_t>(instruction.bytes()[3]), 1};
  const uint8_t plain = opcode == kWide ? instruction.bytes()[1] : opcode;
  return {static_cast<uint32_t>(kPops[plain] - '0'), static_cast<uint32_t>(kPushes[plain] - '0')};
}

}  // namespace heapreel::classfile
