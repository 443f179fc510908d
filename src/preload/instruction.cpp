// Runs in the fault handler.

#include "preload/instruction.h"

#include <cpuid.h>

#include <atomic>
#include <csignal>

#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

// The kernel's index for each of format::Register.
constexpr std::array<int, format::kRegisterCount> kContextIndex = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                                   REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_EFL};

constexpr uint64_t kArithmeticFlags = 0x8d5;
constexpr uint64_t kZeroFlag = 0x40;

// Parts of the XSAVE area in a signal frame.
enum Component : unsigned { kYmmUpper = 2, kZmmUpper = 6, kHighZmm = 7 };
constexpr size_t kMagicOffset = 464;
constexpr size_t kSavedComponentsOffset = 472;
constexpr size_t kComponentsInUseOffset = 512;

size_t component_offset(Component component) {
  // cpuid traps to the hypervisor, so each answer is kept.
  static std::array<std::atomic<unsigned>, 8> offsets;
  unsigned offset = offsets[component];
  unsigned unused = 0;
  if (offset == 0 && __get_cpuid_count(0xd, component, &unused, &offset, &unused, &unused) != 0) {
    offsets[component] = offset;
  }
  return offset;
}

bool copy_component(const char* area, Component component, size_t index, std::span<char> out) {
  const format::Bytes state(area, kComponentsInUseOffset + sizeof(uint64_t));
  if (format::item_at<uint32_t>(state.substr(kMagicOffset), 0) != FP_XSTATE_MAGIC1) return false;
  if ((format::item_at<uint64_t>(state.substr(kSavedComponentsOffset), 0) >> component & 1) == 0) return false;
  if ((format::item_at<uint64_t>(state.substr(kComponentsInUseOffset), 0) >> component & 1) == 0) {
    std::memset(out.data(), 0, out.size());
  } else {
    std::memcpy(out.data(), area + component_offset(component) + index * out.size(), out.size());
  }
  return true;
}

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

format::Registers registers_of(const ucontext_t& context) {
  format::Registers registers{};
  for (size_t index = 0; index < registers.size(); ++index) {
    registers[index] = context.uc_mcontext.gregs[kContextIndex[index]];
  }
  return registers;
}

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
  bool word_sized = false;
  for (; at(position) == 0x66 || at(position) == 0xf0 || at(position) == 0xf2 || at(position) == 0xf3; ++position) {
    word_sized |= at(position) == 0x66;
  }
  if (at(position) >> 4 == 4) rex_ = at(position++);

  const uint8_t lead = at(position);
  const uint8_t next = at(position + 1);
  if (lead == 0x0f) {
    modrm_ = position + (next == 0x38 || next == 0x3a ? 3 : 2);
    register_ = (rex_ & 4) * 2;
    if (next == 0xb0) compare_width_ = 1;
    if (next == 0xb1) compare_width_ = (rex_ & 8) != 0 ? 8 : word_sized ? 2 : 4;
    vector_ = compare_width_ == 0;
  } else if (lead == 0xc5 || lead == 0xc4 || lead == 0x62) {
    // VEX and EVEX prefixes hold the register number's high bits inverted.
    modrm_ = position + (lead == 0xc5 ? 3 : lead == 0xc4 ? 4 : 5);
    register_ = ((next & 0x80) == 0 ? 8 : 0) | (lead == 0x62 && (next & 0x10) == 0 ? 16 : 0);
    vector_ = true;
  }
  register_ |= at(modrm_) >> 3 & 7;
}

format::Bytes Instruction::vector_value(std::array<char, 64>& buffer) const {
  const auto* const state = context_.uc_mcontext.fpregs;
  if (state == nullptr) return {};
  const auto* const area = reinterpret_cast<const char*>(state);
  const std::span<char> value(buffer);
  if (register_ >= 16) return {buffer.data(), copy_component(area, kHighZmm, register_ - 16, value) ? 64U : 0U};
  std::memcpy(buffer.data(), &state->_xmm[register_], 16);
  if (!copy_component(area, kYmmUpper, register_, value.subspan(16, 16))) return {buffer.data(), 16};
  return {buffer.data(), copy_component(area, kZmmUpper, register_, value.subspan(32)) ? 64U : 32U};
}

Address Instruction::memory_operand(size_t& end) const {
  const format::Registers registers = registers_of(context_);
  const unsigned mode = at(modrm_) >> 6;
  unsigned base = at(modrm_) & 7;
  uint64_t address = 0;
  end = modrm_ + 1;
  if (base == format::kRsp) {
    const uint8_t scaled = at(end++);
    const unsigned index = (scaled >> 3 & 7) | (rex_ & 2) * 4;
    if (index != format::kRsp) address = registers[index] << (scaled >> 6);
    base = scaled & 7;
  }
  const bool has_base = mode != 0 || base != format::kRbp;
  if (has_base) address += registers[base | (rex_ & 1) * 8];
  if (mode == 1) address += static_cast<int8_t>(at(end++));
  if (mode == 2 || !has_base) {
    address += static_cast<int32_t>(at(end) | at(end + 1) << 8 | at(end + 2) << 16 | uint32_t{at(end + 3)} << 24);
    end += 4;
  }
  return Address(address);
}

format::CompareAndSet Instruction::run_compare_and_set(Address address) {
  size_t length = 0;
  const bool names_high_byte = compare_width_ == 1 && rex_ == 0 && register_ >= 4;
  if (compare_width_ == 0 || names_high_byte || memory_operand(length) != address || length > size_ ||
      address.value % compare_width_ != 0) {
    return format::CompareAndSet::kNotRun;
  }
  greg_t* const registers = context_.uc_mcontext.gregs;
  auto accumulator = static_cast<uint64_t>(registers[REG_RAX]);
  const auto run = compare_width_ == 1   ? compare_and_exchange<uint8_t>
                   : compare_width_ == 2 ? compare_and_exchange<uint16_t>
                   : compare_width_ == 4 ? compare_and_exchange<uint32_t>
                                         : compare_and_exchange<uint64_t>;
  const uint64_t flags = run(address, accumulator, registers[kContextIndex[register_]]);
  registers[REG_RAX] = static_cast<greg_t>(accumulator);
  registers[REG_EFL] = static_cast<greg_t>((registers[REG_EFL] & ~kArithmeticFlags) | (flags & kArithmeticFlags));
  registers[REG_RIP] += static_cast<greg_t>(length);
  return (flags & kZeroFlag) != 0 ? format::CompareAndSet::kSucceeded : format::CompareAndSet::kFailed;
}

}  // namespace heapreel::preload
