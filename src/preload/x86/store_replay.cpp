#include "preload/x86/store_replay.h"

#include "preload/x86/store_opcodes.h"

extern "C" void heapreel_run_with_registers(uint64_t* registers, const void* code, const void* vectors,
                                            uint64_t components);

namespace heapreel::preload {
namespace {

using format::Register;

constexpr uint8_t kReturn = 0xc3;
constexpr uint8_t kCopyBytes = 0xa4;
constexpr uint8_t kFillBytes = 0xaa;
constexpr uint64_t kDirectionFlag = 0x400;

}  // namespace

StoreReplay::StoreReplay(ucontext_t& context, Address fault, std::span<uint8_t, kCodeSize> code)
    : context_(context), fault_(fault), code_(code) {}

bool StoreReplay::is_string() const {
  const Instruction::Encoding& encoding = instruction_.encoding();
  const uint8_t opcode = encoding.opcode & ~1;
  return encoding.map == 0 && !encoding.vex && (opcode == kCopyBytes || opcode == kFillBytes);
}

std::optional<PendingStore> StoreReplay::next() {
  std::optional<PendingStore> store = is_string() ? next_elements() : run_on_copy();
  return store && (store->written & store->unreadable).none() ? store : std::nullopt;
}

std::optional<PendingStore> StoreReplay::next_elements() {
  const Instruction::Encoding& encoding = instruction_.encoding();
  const uint64_t size = encoding.opcode % 2 == 0 ? 1 : encoding.word_size;
  const uint64_t stride = (registers_[Register::kFlags] & kDirectionFlag) != 0 ? 0 - size : size;
  const bool copies = (encoding.opcode & ~1) == kCopyBytes;
  uint64_t once = 1;
  uint64_t& count = encoding.repeated ? registers_[Register::kRcx] : once;
  uint64_t& target = registers_[Register::kRdi];

  PendingStore store{Address(target)};
  for (; count != 0 && (Address(target) - store.begin) / PendingStore::kLineSize == 1; --count, target += stride) {
    const Address source(registers_[Register::kRsi]);
    const std::optional<uint64_t> value = copies ? store.read({source, source + size}) : registers_[Register::kRax];
    if (!value) return std::nullopt;
    for (uint64_t byte = 0, offset = Address(target) - store.begin; byte < size; ++byte, ++offset) {
      store.after[offset] = *value >> 8 * byte;
      store.written[offset] = true;
    }
    if (copies) registers_[Register::kRsi] += stride;
  }
  if (count == 0) length_ = encoding.modrm;
  return store;
}

format::Registers StoreReplay::run(PendingStore::Lines& lines, Address stands_for, unsigned base_register,
                                   Address base) const {
  format::Registers registers = registers_of(context_);
  const format::Registers original = registers;
  registers[base_register] = base.value + (Address::of(lines.data()) - stands_for);
  registers[Register::kFlags] &= kArithmeticFlags;
  const VectorState vectors = instruction_.may_store_vector() ? vector_state_of(context_) : VectorState();
  heapreel_run_with_registers(registers.data(), code_.data(), vectors.area, vectors.components);
  registers[base_register] = original[base_register];
  return registers;
}

std::optional<PendingStore> StoreReplay::run_on_copy() {
  using Source = StoreOpcode::Source;
  const Instruction::Encoding& encoding = instruction_.encoding();
  const std::optional<StoreOpcode> opcode = store_opcode_of(encoding);
  const Instruction::Operand operand = instruction_.memory_operand();
  const format::Bytes bytes = instruction_.bytes();
  if (!opcode || operand.end + opcode->immediate_size > bytes.size()) return std::nullopt;
  const bool names_register =
      opcode->source == Source::kRegister || (opcode->source == Source::kByteRegister && encoding.rex != 0);
  if (names_register && encoding.reg == Register::kRsp) return std::nullopt;
  length_ = operand.end + opcode->immediate_size;

  // The address goes in a register that the instruction has no other use for. A short displacement stays, as EVEX
  // scales it by a factor that depends on the instruction.
  const uint8_t base_register = encoding.reg % 8 == Register::kRsi ? Register::kRdi : Register::kRsi;
  std::array<uint8_t, kCodeSize> code{};
  auto* out = std::copy_n(bytes.begin(), encoding.modrm, code.begin());
  *out++ = (operand.short_displacement ? 0x40 : 0) | encoding.reg % 8 << 3 | base_register;
  if (operand.short_displacement) *out++ = *operand.short_displacement;
  *std::copy_n(bytes.begin() + operand.end, opcode->immediate_size, out) = kReturn;
  // A write to code that has run costs a flush of the pipeline.
  if (!std::ranges::equal(code, code_)) std::ranges::copy(code, code_.begin());

  PendingStore store(fault_);
  store.is_atomic = encoding.locked || (encoding.map == 0 && (encoding.opcode & ~1) == 0x86);
  const unsigned base = base_register | (encoding.rex & 1) << 3;
  const Address base_value = operand.base + (operand.is_relative ? context_.uc_mcontext.gregs[REG_RIP] + length_ : 0);
  registers_ = run(store.after, store.begin, base, base_value);

  if (const uint64_t width = instruction_.compare_width(); width != 0) {
    const bool succeeded = (registers_[Register::kFlags] & kZeroFlag) != 0;
    compare_and_set_ = succeeded ? format::CompareAndSet::kSucceeded : format::CompareAndSet::kFailed;
    const uint64_t first = base_value + operand.short_displacement.value_or(0) - store.begin;
    for (uint64_t offset = first; succeeded && offset < first + width; ++offset) store.written[offset] = true;
    return store;
  }
  // A byte that is written with the value that it had shows against the opposite background.
  alignas(PendingStore::kLineSize) PendingStore::Lines opposite;
  std::ranges::transform(store.before, opposite.begin(), std::bit_not<uint8_t>());
  run(opposite, store.begin, base, base_value);
  for (uint64_t offset = 0; offset < PendingStore::kSize; ++offset) {
    const uint8_t old = store.before[offset];
    store.written[offset] = store.after[offset] != old || opposite[offset] != static_cast<uint8_t>(~old);
  }
  return store;
}

bool StoreReplay::advance() {
  set_registers(context_, registers_);
  context_.uc_mcontext.gregs[REG_RIP] += static_cast<greg_t>(length_);
  if (length_ != 0) return false;
  // The CPU works through a repeated store in blocks, so the fault may lie ahead.
  const Address page = Address(registers_[Register::kRdi]).page_floor();
  return (registers_[Register::kFlags] & kDirectionFlag) != 0 ? page >= fault_.page_floor() : page <= fault_;
}

}  // namespace heapreel::preload
