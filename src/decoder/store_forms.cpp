#include "decoder/store_forms.h"

#include <algorithm>
#include <unordered_map>

namespace heapreel::decoder {
namespace {

// Widths that are not fixed by the mnemonic.
constexpr int kIntegerWidth = -1;
constexpr int kRegisterWidth = -2;
constexpr int kOperandWidth = -3;

struct Rule {
  Operation operation{};
  int width = 0;
  uint8_t selector = 0;
};

// Keyed by mnemonic, as Capstone's enumerators differ between versions.
std::unordered_map<std::string_view, Rule> make_rules() {
  using enum Operation;
  std::unordered_map<std::string_view, Rule> rules;
  const auto add = [&](Rule rule, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) rules.emplace(name, rule);
  };
  add({kMove, kIntegerWidth}, {"mov", "movabs", "movnti", "xchg"});
  add({kMoveSwapped, kIntegerWidth}, {"movbe"});
  add({kAdd, kIntegerWidth}, {"add", "xadd"});
  add({kAddWithCarry, kIntegerWidth}, {"adc"});
  add({kSubtract, kIntegerWidth}, {"sub"});
  add({kSubtractWithBorrow, kIntegerWidth}, {"sbb"});
  add({kIncrement, kIntegerWidth}, {"inc"});
  add({kDecrement, kIntegerWidth}, {"dec"});
  add({kNegate, kIntegerWidth}, {"neg"});
  add({kAnd, kIntegerWidth}, {"and"});
  add({kOr, kIntegerWidth}, {"or"});
  add({kXor, kIntegerWidth}, {"xor"});
  add({kNot, kIntegerWidth}, {"not"});
  add({kShiftLeft, kIntegerWidth}, {"shl", "sal"});
  add({kShiftRight, kIntegerWidth}, {"shr"});
  add({kShiftRightSigned, kIntegerWidth}, {"sar"});
  add({kCompareAndSet, kIntegerWidth}, {"cmpxchg"});
  add({kCompareAndSetPair, 8}, {"cmpxchg8b"});
  add({kCompareAndSetPair, 16}, {"cmpxchg16b"});
  add({kFillString, kIntegerWidth}, {"stosb", "stosw", "stosd", "stosq"});
  add({kCopyString, kIntegerWidth}, {"movsb", "movsw", "movsq"});
  add({kOpaque, kOperandWidth}, {"fst", "fstp", "fist", "fistp", "fisttp"});

  uint8_t condition = 0;
  for (const std::string_view name : {"seto", "setno", "setb", "setae", "sete", "setne", "setbe", "seta", "sets",
                                      "setns", "setp", "setnp", "setl", "setge", "setle", "setg"}) {
    add({kSetIf, 1, condition++}, {name});
  }

  add({kVectorLane, kRegisterWidth},
      {"movups",   "movupd",   "movaps",   "movapd",    "movdqu",    "movdqa",    "movntps",   "movntpd",
       "movntdq",  "vmovups",  "vmovupd",  "vmovaps",   "vmovapd",   "vmovdqu",   "vmovdqa",   "vmovntps",
       "vmovntpd", "vmovntdq", "vmovdqu8", "vmovdqu16", "vmovdqu32", "vmovdqu64", "vmovdqa32", "vmovdqa64"});
  add({kVectorLane, 1}, {"pextrb", "vpextrb"});
  add({kVectorLane, 2}, {"pextrw", "vpextrw"});
  add({kVectorLane, 4}, {"movd", "vmovd", "movss", "vmovss", "pextrd", "vpextrd", "extractps", "vextractps"});
  add({kVectorLane, 8},
      {"movq", "vmovq", "movsd", "vmovsd", "movlps", "vmovlps", "movlpd", "vmovlpd", "pextrq", "vpextrq"});
  add({kVectorLane, 8, 1}, {"movhps", "vmovhps", "movhpd", "vmovhpd"});
  add({kVectorLane, 16},
      {"vextractf128", "vextracti128", "vextractf32x4", "vextracti32x4", "vextractf64x2", "vextracti64x2"});
  add({kVectorLane, 32}, {"vextractf32x8", "vextracti32x8", "vextractf64x4", "vextracti64x4"});
  return rules;
}

std::optional<Rule> rule_for(const Instruction& instruction) {
  static const auto rules = make_rules();
  // One mnemonic names both a string instruction and an SSE move.
  if (instruction.name == "movsd" && instruction.operands.size() == 2 &&
      std::holds_alternative<MemoryOperand>(instruction.operands[1])) {
    return Rule{Operation::kCopyString, kIntegerWidth};
  }
  const auto found = rules.find(instruction.name);
  return found == rules.end() ? std::nullopt : std::optional(found->second);
}

// 0 where Capstone's size for the operand disagrees with what the mnemonic, the prefixes or the source imply.
uint8_t width_of(const Rule& rule, const Instruction& instruction, const StoreForm& form) {
  const uint8_t size = form.target.size;
  if (rule.width == kOperandWidth) return size;
  if (rule.width == kIntegerWidth) return size == 1 || size == instruction.word_size ? size : 0;
  if (rule.width == kRegisterWidth) {
    const auto* source = std::get_if<VectorRegister>(&form.source);
    return source != nullptr && source->size == size ? size : 0;
  }
  return size == rule.width ? size : 0;
}

}  // namespace

std::optional<StoreForm> store_form_of(const Instruction& instruction) {
  const std::optional<Rule> rule = rule_for(instruction);
  if (!rule || instruction.masked || instruction.operands.empty()) return std::nullopt;

  std::array<Operand, 3> operands;
  std::copy_n(instruction.operands.begin(), std::min(operands.size(), instruction.operands.size()), operands.begin());
  if (instruction.name == "xchg" && std::holds_alternative<MemoryOperand>(operands[1])) {
    std::swap(operands[0], operands[1]);
  }
  const auto* target = std::get_if<MemoryOperand>(&operands[0]);
  if (target == nullptr) return std::nullopt;
  // A segment register is stored as two bytes, whatever the prefixes say.
  if (rule->operation == Operation::kMove && std::holds_alternative<std::monostate>(operands[1])) return std::nullopt;

  StoreForm form{.operation = rule->operation, .target = *target, .source = operands[1], .selector = rule->selector};
  form.width = width_of(*rule, instruction, form);
  if (form.width == 0) return std::nullopt;
  if (const auto* lane = std::get_if<Immediate>(&operands[2])) form.selector = static_cast<uint8_t>(lane->value);
  return form;
}

}  // namespace heapreel::decoder
