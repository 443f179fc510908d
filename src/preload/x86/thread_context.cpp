#include "preload/x86/thread_context.h"

#include <cpuid.h>

#include <atomic>
#include <csignal>

namespace heapreel::preload {
namespace {

// The kernel's index for each of format::Register.
constexpr std::array<int, format::kRegisterCount> kContextIndex = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                                   REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_EFL};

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

uint64_t saved_components(const char* area) {
  const bool is_xsave = format::item_at<uint32_t>({area + kMagicOffset, 4}, 0) == FP_XSTATE_MAGIC1;
  return is_xsave ? format::item_at<uint64_t>({area + kSavedComponentsOffset, 8}, 0) : 0;
}

bool copy_component(const char* area, Component component, size_t index, std::span<char> out) {
  if ((saved_components(area) >> component & 1) == 0) return false;
  if ((format::item_at<uint64_t>({area + kComponentsInUseOffset, 8}, 0) >> component & 1) == 0) {
    std::memset(out.data(), 0, out.size());
  } else {
    std::memcpy(out.data(), area + component_offset(component) + index * out.size(), out.size());
  }
  return true;
}

}  // namespace

format::Registers registers_of(const ucontext_t& context) {
  format::Registers registers{};
  for (size_t index = 0; index < registers.size(); ++index) {
    registers[index] = context.uc_mcontext.gregs[kContextIndex[index]];
  }
  return registers;
}

void set_registers(ucontext_t& context, const format::Registers& registers) {
  for (size_t index = 0; index < registers.size(); ++index) {
    const uint64_t taken = index == format::kRsp ? 0 : index == format::kFlags ? kArithmeticFlags : ~uint64_t{0};
    greg_t& saved = context.uc_mcontext.gregs[kContextIndex[index]];
    saved = static_cast<greg_t>((saved & ~taken) | (registers[index] & taken));
  }
}

format::Bytes vector_register(const ucontext_t& context, uint8_t number, std::array<char, 64>& buffer) {
  const auto* const state = context.uc_mcontext.fpregs;
  if (state == nullptr) return {};
  const auto* const area = reinterpret_cast<const char*>(state);
  const std::span<char> value(buffer);
  if (number >= 16) return {buffer.data(), copy_component(area, kHighZmm, number - 16, value) ? 64U : 0U};
  std::memcpy(buffer.data(), &state->_xmm[number], 16);
  if (!copy_component(area, kYmmUpper, number, value.subspan(16, 16))) return {buffer.data(), 16};
  return {buffer.data(), copy_component(area, kZmmUpper, number, value.subspan(32)) ? 64U : 32U};
}

VectorState vector_state_of(const ucontext_t& context) {
  constexpr uint64_t kSseAvxAndMasks = 0xe6;
  const auto* const area = reinterpret_cast<const char*>(context.uc_mcontext.fpregs);
  return {area, area == nullptr ? 0 : saved_components(area) & kSseAvxAndMasks};
}

}  // namespace heapreel::preload
