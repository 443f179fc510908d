#include "hotspot/code/bytecode_reader.h"

#include <algorithm>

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
  return static_cast<int32_t>(__builtin_bswap32(memory_.load_or_zero<uint32_t>(code_.begin + position)));
}

// In both kinds the first case's target lies 12 bytes after the default's.
BytecodeReader::SwitchTable BytecodeReader::switch_table(int32_t bci) const {
  const int32_t start = (bci + 4) / 4 * 4;
  const bool is_dense = opcode(bci) == kTableSwitch;
  const int64_t cases = is_dense ? int64_t{number_at(start + 8)} - number_at(start + 4) + 1 : number_at(start + 4);
  return {start, static_cast<int32_t>(std::clamp<int64_t>(cases, 0, size())), is_dense ? 4 : 8};
}

int32_t BytecodeReader::next(int32_t bci) const {
  const uint8_t code = opcode(bci);
  if (code == kWide) return bci + (opcode(bci + 1) == kIncrement ? 6 : 4);
  if (!is_switch(code)) return bci + length_of(code);
  const SwitchTable table = switch_table(bci);
  return table.default_at + 16 + (table.cases - 1) * table.stride;
}

void BytecodeReader::for_each_jump(FunctionRef<void(int32_t from, int32_t to)> visit) const {
  for (int32_t bci = 0; bci < size(); bci = next(bci)) {
    const auto jump_by = [&](int32_t distance) { visit(bci, bci + std::clamp(distance, -size(), size())); };
    const uint8_t code = opcode(bci);
    if (is_short_jump(code)) jump_by(static_cast<int16_t>(opcode(bci + 1) << 8 | opcode(bci + 2)));
    if (is_long_jump(code)) jump_by(number_at(bci + 1));
    if (!is_switch(code)) continue;
    const SwitchTable table = switch_table(bci);
    jump_by(number_at(table.default_at));
    for (int32_t index = 0; index < table.cases; ++index)
      jump_by(number_at(table.default_at + 12 + index * table.stride));
  }
}

bool BytecodeReader::has_jumps() const {
  bool found = false;
  for_each_jump([&](int32_t /*from*/, int32_t /*to*/) { found = true; });
  return found;
}

std::optional<std::pair<int32_t, int32_t>> BytecodeReader::loop_around(int32_t first, int32_t last) const {
  std::optional<std::pair<int32_t, int32_t>> loop;
  for_each_jump([&](int32_t from, int32_t to) {
    // Of several jumps back to one head, the last ends the loop.
    if (to <= first && from >= last && (!loop || to >= loop->first)) loop = {to, from};
  });
  return loop;
}

bool BytecodeReader::has_jump_into(int32_t first, int32_t last) const {
  bool found = false;
  for_each_jump([&](int32_t from, int32_t to) { found |= (from < first || from > last) && to > first && to <= last; });
  return found;
}

int32_t BytecodeReader::block_start(int32_t bci) const {
  int32_t start = 0;
  for_each_jump([&](int32_t /*from*/, int32_t to) { start = to <= bci ? std::max(start, to) : start; });
  return start;
}

bool BytecodeReader::builds_exception(int32_t bci) const {
  if (opcode(bci) != kInvokeSpecial || opcode(next(bci)) != kThrow) return false;
  for (int32_t earlier = block_start(bci); earlier < bci; earlier = next(earlier)) {
    if (opcode(earlier) == kNew) return true;
  }
  return false;
}

}  // namespace heapreel::hotspot
