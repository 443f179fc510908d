#include "hotspot/code/bytecode_reader.h"

#include <algorithm>

#include "hotspot/code/bytecodes.h"

namespace heapreel::hotspot {
namespace {

constexpr uint8_t kIncrement = 132;
constexpr uint8_t kTableSwitch = 170;
constexpr uint8_t kWide = 196;

constexpr bool is_switch(uint8_t opcode) {
  return opcode == kTableSwitch || opcode == 171 || opcode == 228 || opcode == 229;
}

constexpr bool is_short_jump(uint8_t opcode) {
  return (opcode >= 153 && opcode <= 168) || opcode == 198 || opcode == 199;
}

constexpr bool is_long_jump(uint8_t opcode) {
  return opcode == 200 || opcode == 201;
}

// The VM's fused forms leave the second bytecode in place, so they count as the first alone.
constexpr int32_t length_of(uint8_t opcode) {
  const auto among = [&](uint8_t first, uint8_t last) { return opcode >= first && opcode <= last; };
  if (among(185, 186) || is_long_jump(opcode)) return 5;
  if (opcode == 197) return 4;
  if (opcode == 17 || among(19, 20) || opcode == kIncrement || is_short_jump(opcode) || among(178, 184) ||
      opcode == 187 || opcode == 189 || among(192, 193) || among(203, 219) || opcode == 227 || opcode == 231 ||
      among(233, 235)) {
    return 3;
  }
  if (opcode == 16 || opcode == 18 || among(21, 25) || among(54, 58) || opcode == 169 || opcode == 188 ||
      among(224, 226) || opcode == 230 || opcode == 237) {
    return 2;
  }
  return 1;
}

}  // namespace

int32_t BytecodeReader::number_at(int32_t position) const {
  uint32_t number = 0;
  for (int32_t index = 0; index < 4; ++index) number = number << 8 | byte(position + index);
  return static_cast<int32_t>(number);
}

// In both kinds the first case's target lies 12 bytes after the default's.
BytecodeReader::SwitchTable BytecodeReader::switch_table(int32_t bci) const {
  const int32_t start = (bci + 4) / 4 * 4;
  const bool is_dense = byte(bci) == kTableSwitch;
  const int64_t cases = is_dense ? int64_t{number_at(start + 8)} - number_at(start + 4) + 1 : number_at(start + 4);
  return {start, static_cast<int32_t>(std::clamp<int64_t>(cases, 0, size())), is_dense ? 4 : 8};
}

int32_t BytecodeReader::next(int32_t bci) const {
  const uint8_t code = byte(bci);
  if (code == kWide) return bci + (byte(bci + 1) == kIncrement ? 6 : 4);
  if (!is_switch(code)) return bci + length_of(code);
  const SwitchTable table = switch_table(bci);
  return table.default_at + 16 + (table.cases - 1) * table.stride;
}

void BytecodeReader::visit_targets(int32_t bci, FunctionRef<void(int32_t bci)> visit) const {
  const auto jump_by = [&](int32_t distance) {
    if (distance >= -bci && distance < size() - bci) visit(bci + distance);
  };
  const uint8_t code = byte(bci);
  if (is_short_jump(code)) jump_by(short_operand(bci));
  if (is_long_jump(code)) jump_by(number_at(bci + 1));
  if (!is_switch(code)) return;
  const SwitchTable table = switch_table(bci);
  jump_by(number_at(table.default_at));
  for (int32_t index = 0; index < table.cases; ++index)
    jump_by(number_at(table.default_at + 12 + index * table.stride));
}

void BytecodeReader::for_each_jump_target(FunctionRef<void(int32_t bci)> visit) const {
  for (int32_t bci = 0; bci < size(); bci = next(bci)) visit_targets(bci, visit);
}

void BytecodeReader::for_each_successor(int32_t bci, FunctionRef<void(int32_t bci)> visit) const {
  constexpr uint8_t kGoto = 167;
  constexpr uint8_t kThrow = 191;
  constexpr uint8_t kLongGoto = 200;
  visit_targets(bci, visit);
  const uint8_t code = byte(bci);
  const bool goes_on = code != kGoto && code != kLongGoto && code != kThrow && !is_switch(code) && !returns(code);
  if (goes_on && next(bci) < size()) visit(next(bci));
}

}  // namespace heapreel::hotspot
