// Runs in the fault handler.

#include "preload/x86/instruction.h"

#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

// Returns the flags, and leaves the accumulator as the instruction would.
template <class T>
uint64_t compare_and_exchange(Address address, uint64_t& accumulator, uint64_t replacement) {
  uint64_t flags = 0;
  // The push must not land in the red zone.
  asm volatile("lock cmpxchg %[value], %[target]; lea -128(%%rsp), %%rsp; pushfq; pop %[flags]; lea 128(%%rsp), %%rsp"
               : "+a"(accumulator), [target] "+m"(*static_cast<T*>(memory::as_pointer(address))), [flags] "=r"(flags)
               : [value] "r"(static_cast<T>(replacement))
               : "cc", "memory");
  return flags;
}

}  // namespace

Instruction::Instruction(ucontext_t& context) : context_(context) {
  const memory::LiveMemory memory;
  const Address pc(context.uc_mcontext.gregs[REG_RIP]);
  for (const size_t size : {bytes_.size(), std::min(bytes_.size(), kPageSize - pc.page_offset())}) {
    if (size_ == 0 && memory.read(pc, bytes_.data(), size)) size_ = size;
  }
  decode();
}

void Instruction::decode() {
  size_t position = 0;
  for (; at(position) == 0x66 || at(position) == 0xf0 || at(position) == 0xf2 || at(position) == 0xf3; ++position) {
    if (at(position) == 0x66) encoding_.word_size = 2;
    encoding_.locked |= at(position) == 0xf0;
    encoding_.repeated |= at(position) > 0xf0;
    encoding_.has_simd_prefix |= at(position) != 0xf0;
  }
  if (at(position) >> 4 == 4) encoding_.rex = at(position++);
  if ((encoding_.rex & 8) != 0) encoding_.word_size = 8;

  if (at(position) == 0x0f) {
    encoding_.map = at(position + 1) == 0x38 ? 2 : at(position + 1) == 0x3a ? 3 : 1;
    position += encoding_.map == 1 ? 1 : 2;
  } else if (at(position) == 0xc5 || at(position) == 0xc4 || at(position) == 0x62) {
    position = decode_vex(position);
  }
  encoding_.opcode = at(position);
  encoding_.modrm = position + 1;
  encoding_.reg |= (encoding_.rex & 4) * 2 | (at(encoding_.modrm) >> 3 & 7);
}

// Returns the opcode's position. These prefixes hold the high bits of register numbers inverted.
size_t Instruction::decode_vex(size_t position) {
  const uint8_t lead = at(position);
  const uint8_t next = at(position + 1);
  encoding_.vex = encoding_.has_simd_prefix = true;
  encoding_.rex = ~next >> 5 & (lead == 0xc5 ? 4 : 7);
  encoding_.map = lead == 0xc5 ? 1 : next & (lead == 0xc4 ? 0x1f : 0x0f);
  if (lead != 0x62) return position + (lead == 0xc5 ? 2 : 3);
  encoding_.reg = ~next & 0x10;
  // An index among APX's registers, which the signal frame keeps elsewhere.
  if ((at(position + 2) & 4) == 0) encoding_.map |= 0x10;
  return position + 4;
}

uint8_t Instruction::compare_width() const {
  if (encoding_.map != 1 || encoding_.vex) return 0;
  if (encoding_.opcode == 0xc7 && encoding_.reg % 8 == 1) return encoding_.word_size == 8 ? 16 : 8;
  return encoding_.opcode == 0xb0 ? 1 : encoding_.opcode == 0xb1 ? encoding_.word_size : 0;
}

Instruction::Operand Instruction::memory_operand() const {
  const format::Registers registers = registers_of(context_);
  const unsigned mode = at(encoding_.modrm) >> 6;
  unsigned base = at(encoding_.modrm) & 7;
  Operand operand{.is_relative = mode == 0 && base == format::kRbp, .end = encoding_.modrm + 1};
  size_t& end = operand.end;
  if (base == format::kRsp) {
    const uint8_t scaled = at(end++);
    const unsigned index = (scaled >> 3 & 7) | (encoding_.rex & 2) * 4;
    if (index != format::kRsp) operand.base += registers[index] << (scaled >> 6);
    base = scaled & 7;
  }
  const bool has_base = mode != 0 || base != format::kRbp;
  if (has_base) operand.base += registers[base | (encoding_.rex & 1) * 8];
  if (mode == 1) operand.short_displacement = static_cast<int8_t>(at(end++));
  if (mode == 2 || !has_base) {
    operand.long_displacement =
        static_cast<int32_t>(at(end) | at(end + 1) << 8 | at(end + 2) << 16 | uint32_t{at(end + 3)} << 24);
    operand.base += operand.long_displacement;
    end += 4;
  }
  return operand;
}

std::optional<Instruction::Moved> Instruction::moved_value() const {
  const bool is_from_register = (encoding_.opcode | 1) == 0x89;
  if (encoding_.map != 0 || !(is_from_register || (encoding_.opcode | 1) == 0xc7)) return std::nullopt;
  const uint8_t width = encoding_.opcode % 2 == 0 ? 1 : encoding_.word_size;
  if (is_from_register) {
    const bool names_high_byte = width == 1 && encoding_.rex == 0 && encoding_.reg >= 4;
    return names_high_byte ? std::nullopt : std::optional(Moved{registers_of(context_)[encoding_.reg], width});
  }
  const size_t first = memory_operand().end;
  const auto immediate =
      static_cast<int32_t>(at(first) | at(first + 1) << 8 | at(first + 2) << 16 | uint32_t{at(first + 3)} << 24);
  return Moved{static_cast<uint64_t>(int64_t{immediate}), width};
}

format::CompareAndSet Instruction::run_compare_and_set(Address address) {
  const uint8_t width = encoding_.opcode == 0xc7 ? 0 : compare_width();
  if (width == 0) return format::CompareAndSet::kNotRun;
  const Operand operand = memory_operand();
  const bool names_high_byte = width == 1 && encoding_.rex == 0 && encoding_.reg >= 4;
  if (names_high_byte || operand.base + operand.short_displacement.value_or(0) != address || operand.end > size_ ||
      address.value % width != 0) {
    return format::CompareAndSet::kNotRun;
  }
  format::Registers registers = registers_of(context_);
  const auto run = width == 1   ? compare_and_exchange<uint8_t>
                   : width == 2 ? compare_and_exchange<uint16_t>
                   : width == 4 ? compare_and_exchange<uint32_t>
                                : compare_and_exchange<uint64_t>;
  registers[format::kFlags] = run(address, registers[format::kRax], registers[encoding_.reg]);
  set_registers(context_, registers);
  context_.uc_mcontext.gregs[REG_RIP] += static_cast<greg_t>(operand.end);
  return (registers[format::kFlags] & kZeroFlag) != 0 ? format::CompareAndSet::kSucceeded
                                                      : format::CompareAndSet::kFailed;
}

}  // namespace heapreel::preload
