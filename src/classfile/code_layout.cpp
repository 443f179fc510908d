#include "classfile/code_layout.h"

namespace heapreel::classfile {

CodeLayout::CodeLayout(std::string_view bytecodes, const Insertions& insertions, std::string_view prologue)
    : bytecodes_(bytecodes), insertions_(insertions), prologue_(prologue) {
  places_.reserve(bytecodes.size() + 1);
  uint32_t position = prologue.size();
  for_each_instruction(bytecodes, [&](const Instruction& instruction) {
    places_.push_back({position, true});
    if (instruction.is_switch()) position += switch_padding(position) - switch_padding(instruction.bci());
    position += instruction.bytes().size();
    if (const auto found = insertions.find(instruction.bci()); found != insertions.end()) {
      position += found->second.before.size() + found->second.after.size();
    }
    places_.resize(instruction.next(), {position - 1, false});
  });
  places_.push_back({position, true});
}

uint32_t CodeLayout::moved(int64_t bci) const {
  if (bci < 0 || bci >= std::ssize(places_) || !places_[bci].is_boundary)
    malformed("an offset is not an instruction's");
  return places_[bci].position;
}

uint32_t CodeLayout::moved_loosely(uint32_t bci) const {
  if (bci >= places_.size()) malformed("an offset is past the end of the code");
  return bci == 0 ? 0 : places_[bci].position;
}

std::optional<std::string> CodeLayout::assemble() const {
  std::string out(prologue_);
  out.reserve(size());
  bool all_reach = true;
  for_each_instruction(bytecodes_, [&](const Instruction& instruction) {
    if (const auto found = insertions_.find(instruction.bci()); found != insertions_.end()) {
      out.append(found->second.before).append(instruction.bytes()).append(found->second.after);
    } else if (!append_moved(instruction, out)) {
      all_reach = false;
    }
  });
  if (!all_reach) return std::nullopt;
  return out;
}

bool CodeLayout::append_moved(const Instruction& instruction, std::string& out) const {
  const uint32_t start = out.size();
  put_u1(out, instruction.opcode());
  size_t copied = 1;
  if (instruction.is_switch()) {
    out.append(switch_padding(start), '\0');
    copied += switch_padding(instruction.bci());
  }
  bool reaches = true;
  for (const Jump& jump : instruction.jumps()) {
    out += instruction.bytes().substr(copied, jump.position - copied);
    const int64_t distance = int64_t{moved(jump.target)} - start;
    if (jump.width == 4) {
      put_u4(out, distance);
    } else {
      put_u2(out, distance);
      reaches = distance >= INT16_MIN && distance <= INT16_MAX;
    }
    copied = jump.position + jump.width;
  }
  out += instruction.bytes().substr(copied);
  return reaches;
}

}  // namespace heapreel::classfile
