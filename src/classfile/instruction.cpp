#include "classfile/instruction.h"

namespace heapreel::classfile {
namespace {

// A digit for each opcode; 0 where the length varies.
constexpr std::string_view kLengths =
    "11111111111111112323322222111111111111111111111111"  // 0
    "11112222211111111111111111111111111111111111111111"  // 50
    "11111111111111111111111111111111311111111111111111"  // 100
    "11133333333333333332001111113333333553231133110433"  // 150
    "55";                                                 // 200

}  // namespace

Instruction::Instruction(std::string_view code, uint32_t bci) : bci_(bci) {
  Cursor in(code, bci);
  const uint8_t first = in.u1();
  if (first >= kLengths.size()) malformed("an opcode is unknown");
  if (kLengths[first] != '0') {
    in.take(kLengths[first] - '1');
  } else if (first == kWide) {
    const uint8_t widened = in.u1();
    const bool has_local = (widened >= kIload && widened <= kAload) || (widened >= kIstore && widened <= kAstore);
    if (!has_local && widened != kIinc && widened != kRet) malformed("an opcode cannot be wide");
    in.take(widened == kIinc ? 4 : 2);
  } else {
    in.take(switch_padding(bci) + 4);
    if (first == kTableswitch) {
      const int64_t low = static_cast<int32_t>(in.u4());
      const int64_t high = static_cast<int32_t>(in.u4());
      if (high < low) malformed("a switch has its bounds reversed");
      in.take(4 * (high - low + 1));
    } else {
      in.take(size_t{8} * in.u4());
    }
  }
  bytes_ = in.since(bci);
}

bool Instruction::falls_through() const {
  const uint8_t plain = opcode() == kWide ? bytes_[1] : opcode();
  return plain != kGoto && plain != kGotoW && plain != kAthrow && (plain < kRet || plain > kReturn);
}

std::vector<Jump> Instruction::jumps() const {
  std::vector<Jump> found;
  const auto add = [&](uint32_t position, uint32_t width) {
    Cursor in(bytes_, position);
    const int64_t distance = width == 2 ? static_cast<int16_t>(in.u2()) : static_cast<int32_t>(in.u4());
    found.push_back({position, width, bci_ + distance});
  };
  if ((opcode() >= kIfeq && opcode() <= kJsr) || opcode() == kIfnull || opcode() == kIfnonnull) {
    add(1, 2);
  } else if (opcode() == kGotoW || opcode() == kJsrW) {
    add(1, 4);
  } else if (is_switch()) {
    const uint32_t default_position = 1 + switch_padding(bci_);
    add(default_position, 4);
    // Either kind has two numbers between the default and the first case's distance.
    const uint32_t stride = opcode() == kTableswitch ? 4 : 8;
    for (uint32_t position = default_position + 12; position < bytes_.size(); position += stride) add(position, 4);
  }
  return found;
}

std::optional<LocalAccess> Instruction::local_access() const {
  const bool is_wide = opcode() == kWide;
  Cursor in(bytes_, is_wide ? 1 : 0);
  const uint8_t plain = in.u1();
  // Types come in the order int, long, float, double, reference.
  const auto access = [](bool is_store, uint32_t type, uint32_t local) {
    return LocalAccess{is_store, local, 1 + type % 2};
  };
  if (plain >= kIload && plain <= kAload) return access(false, plain - kIload, is_wide ? in.u2() : in.u1());
  if (plain >= kIstore && plain <= kAstore) return access(true, plain - kIstore, is_wide ? in.u2() : in.u1());
  if (plain >= kIload0 && plain <= kAload3) return access(false, (plain - kIload0) / 4, (plain - kIload0) % 4);
  if (plain >= kIstore0 && plain <= kAstore3) return access(true, (plain - kIstore0) / 4, (plain - kIstore0) % 4);
  return std::nullopt;
}

}  // namespace heapreel::classfile
