#include "decoder/disassembler.h"

#include <capstone.h>

#include <algorithm>

#include "base/error.h"

namespace heapreel::decoder {
namespace {

constexpr size_t kMaxInstructionSize = 15;
constexpr uint8_t kOperandSizePrefix = 0x66;
constexpr uint8_t kEvexPrefix = 0x62;

// In the order of format::Register; each row is 1, 2, 4 and 8 bytes wide.
constexpr std::array<std::array<x86_reg, 4>, 16> kGeneralRegisters = {{
    {X86_REG_AL, X86_REG_AX, X86_REG_EAX, X86_REG_RAX},
    {X86_REG_CL, X86_REG_CX, X86_REG_ECX, X86_REG_RCX},
    {X86_REG_DL, X86_REG_DX, X86_REG_EDX, X86_REG_RDX},
    {X86_REG_BL, X86_REG_BX, X86_REG_EBX, X86_REG_RBX},
    {X86_REG_SPL, X86_REG_SP, X86_REG_ESP, X86_REG_RSP},
    {X86_REG_BPL, X86_REG_BP, X86_REG_EBP, X86_REG_RBP},
    {X86_REG_SIL, X86_REG_SI, X86_REG_ESI, X86_REG_RSI},
    {X86_REG_DIL, X86_REG_DI, X86_REG_EDI, X86_REG_RDI},
    {X86_REG_R8B, X86_REG_R8W, X86_REG_R8D, X86_REG_R8},
    {X86_REG_R9B, X86_REG_R9W, X86_REG_R9D, X86_REG_R9},
    {X86_REG_R10B, X86_REG_R10W, X86_REG_R10D, X86_REG_R10},
    {X86_REG_R11B, X86_REG_R11W, X86_REG_R11D, X86_REG_R11},
    {X86_REG_R12B, X86_REG_R12W, X86_REG_R12D, X86_REG_R12},
    {X86_REG_R13B, X86_REG_R13W, X86_REG_R13D, X86_REG_R13},
    {X86_REG_R14B, X86_REG_R14W, X86_REG_R14D, X86_REG_R14},
    {X86_REG_R15B, X86_REG_R15W, X86_REG_R15D, X86_REG_R15},
}};
constexpr std::array kHighByteRegisters = {X86_REG_AH, X86_REG_CH, X86_REG_DH, X86_REG_BH};

// Read from the bytes, as Capstone forgets some prefixes when there are several.
struct Prefixes {
  size_t legacy_count = 0;
  bool operand_size = false;
  bool wide = false;
  bool repeat = false;
  bool unusual_address = false;  // Relative to fs or gs, or cut to 32 bits.
  bool masked = false;
  bool irregular = false;  // In an order or mix that no compiler emits, and that decoders disagree on.
};

bool is_rex(uint8_t byte) {
  return (byte & 0xf0) == 0x40;
}

bool is_legacy_prefix(uint8_t byte) {
  constexpr std::array<uint8_t, 11> kAll = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
  return std::find(kAll.begin(), kAll.end(), byte) != kAll.end();
}

Prefixes read_prefixes(std::span<const uint8_t> code) {
  const auto byte_at = [&](size_t index) -> uint8_t { return index < code.size() ? code[index] : 0; };
  Prefixes prefixes;
  size_t at = 0;
  for (; is_legacy_prefix(byte_at(at)); ++at) {
    const uint8_t byte = byte_at(at);
    const bool repeat = byte == 0xf2 || byte == 0xf3;
    prefixes.irregular |= repeat && prefixes.repeat;
    prefixes.repeat |= repeat;
    prefixes.operand_size |= byte == kOperandSizePrefix;
    prefixes.unusual_address |= byte == 0x64 || byte == 0x65 || byte == 0x67;
  }
  prefixes.legacy_count = at;
  if (is_rex(byte_at(at))) {
    prefixes.wide = (byte_at(at++) & 8) != 0;
    prefixes.irregular |= is_rex(byte_at(at)) || is_legacy_prefix(byte_at(at));
  }
  prefixes.irregular |= byte_at(at) == 0x0f && prefixes.repeat && prefixes.operand_size;
  prefixes.masked = byte_at(at) == kEvexPrefix && (byte_at(at + 3) & 7) != 0;
  return prefixes;
}

Operand register_operand(unsigned id) {
  for (size_t number = 0; number < kGeneralRegisters.size(); ++number) {
    const auto name = static_cast<format::Register>(number);
    for (size_t log_size = 0; log_size < 4; ++log_size) {
      if (kGeneralRegisters[number][log_size] == id) return GeneralRegister{name, static_cast<uint8_t>(1 << log_size)};
    }
    if (number < kHighByteRegisters.size() && kHighByteRegisters[number] == id) return GeneralRegister{name, 1, true};
  }
  if (id >= X86_REG_XMM0 && id <= X86_REG_XMM31) return VectorRegister{static_cast<uint8_t>(id - X86_REG_XMM0), 16};
  if (id >= X86_REG_YMM0 && id <= X86_REG_YMM31) return VectorRegister{static_cast<uint8_t>(id - X86_REG_YMM0), 32};
  if (id >= X86_REG_ZMM0 && id <= X86_REG_ZMM31) return VectorRegister{static_cast<uint8_t>(id - X86_REG_ZMM0), 64};
  return {};
}

MemoryOperand memory_operand(const cs_x86_op& operand, const Prefixes& prefixes, Address next_pc) {
  MemoryOperand memory{.scale = static_cast<uint64_t>(operand.mem.scale),
                       .displacement = static_cast<uint64_t>(operand.mem.disp),
                       .size = operand.size,
                       .computable = !prefixes.unusual_address};
  const auto address_register = [&](unsigned id) -> std::optional<format::Register> {
    if (id == X86_REG_INVALID || id == X86_REG_RIZ) return std::nullopt;
    const Operand named = register_operand(id);
    if (const auto* general = std::get_if<GeneralRegister>(&named)) return general->number;
    memory.computable = false;
    return std::nullopt;
  };
  if (operand.mem.base == X86_REG_RIP) {
    memory.displacement += next_pc.value;
  } else {
    memory.base = address_register(operand.mem.base);
  }
  memory.index = address_register(operand.mem.index);
  return memory;
}

// Capstone 4 rejects many AVX-512 instructions that are indexed by r8 to r15, which C2's loops often are. This puts rax
// in the place of such an index, and returns the register that was there.
std::optional<format::Register> swap_out_high_index(std::array<uint8_t, kMaxInstructionSize>& bytes) {
  constexpr uint8_t kIndexIsLow = 0x40;
  constexpr uint8_t kIndexBits = 0x38;
  const uint8_t modrm = bytes[5];
  uint8_t& sib = bytes[6];
  const bool has_sib = modrm >> 6 != 3 && (modrm & 7) == 4;
  if (bytes[0] != kEvexPrefix || (bytes[1] & kIndexIsLow) != 0 || !has_sib) return std::nullopt;
  const auto index = static_cast<format::Register>(format::kR8 + ((sib & kIndexBits) >> 3));
  bytes[1] |= kIndexIsLow;
  sib &= ~kIndexBits;
  return index;
}

// False if the index was not a general register after all, as in a scatter.
bool restore_index(Instruction& instruction, format::Register index) {
  for (Operand& operand : instruction.operands) {
    auto* memory = std::get_if<MemoryOperand>(&operand);
    if (memory == nullptr || memory->index != format::kRax) continue;
    const size_t place = instruction.text.rfind("rax", instruction.text.find(']'));
    if (place == std::string::npos) return false;
    memory->index = index;
    instruction.text.replace(place, 3, std::to_string(index)).insert(place, 1, 'r');
    return true;
  }
  return false;
}

}  // namespace

Disassembler::Disassembler() {
  if (const cs_err error = cs_open(CS_ARCH_X86, CS_MODE_64, &handle_); error != CS_ERR_OK) {
    throw Error(std::string("Capstone cannot decode x86-64: ") + cs_strerror(error));
  }
  cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
  decoded_ = cs_malloc(handle_);
  if (decoded_ == nullptr) {
    cs_close(&handle_);
    throw std::bad_alloc();
  }
}

Disassembler::~Disassembler() {
  cs_free(decoded_, 1);
  cs_close(&handle_);
}

std::optional<Instruction> Disassembler::disassemble(format::Bytes code, Address pc) {
  std::array<uint8_t, kMaxInstructionSize> bytes{};
  size_t size = std::min(code.size(), bytes.size());
  std::copy_n(code.begin(), size, bytes.begin());
  const Prefixes prefixes = read_prefixes({bytes.data(), size});
  if (prefixes.irregular) return std::nullopt;
  // The CPU takes these in any order, but Capstone 4 reads "66 f3 ab" as a 32-bit store.
  std::partition(bytes.begin(), bytes.begin() + prefixes.legacy_count,
                 [](uint8_t byte) { return byte != kOperandSizePrefix; });
  const std::optional<format::Register> high_index = swap_out_high_index(bytes);

  const uint8_t* next = bytes.data();
  uint64_t next_pc = pc.value;
  if (!cs_disasm_iter(handle_, &next, &size, &next_pc, decoded_)) return std::nullopt;

  Instruction instruction{.text = decoded_->mnemonic, .repeated = prefixes.repeat, .masked = prefixes.masked};
  if (decoded_->op_str[0] != '\0') instruction.text.append(" ").append(decoded_->op_str);
  if (const char* name = cs_insn_name(handle_, decoded_->id)) instruction.name = name;
  instruction.word_size = prefixes.wide ? 8 : prefixes.operand_size ? 2 : 4;
  const cs_x86& detail = decoded_->detail->x86;
  for (const cs_x86_op& operand : std::span(detail.operands, detail.op_count)) {
    Operand& converted = instruction.operands.emplace_back();
    if (operand.type == X86_OP_REG) converted = register_operand(operand.reg);
    if (operand.type == X86_OP_IMM) converted = Immediate{static_cast<uint64_t>(operand.imm)};
    if (operand.type == X86_OP_MEM) converted = memory_operand(operand, prefixes, Address(next_pc));
  }
  if (high_index && !restore_index(instruction, *high_index)) return std::nullopt;
  return instruction;
}

}  // namespace heapreel::decoder
