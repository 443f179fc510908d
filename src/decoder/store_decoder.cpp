#include "decoder/store_decoder.h"

#include <algorithm>
#include <cstring>

#include "base/hex.h"
#include "decoder/store_forms.h"
#include "format/files.h"

namespace heapreel::decoder {
namespace {

using format::Registers;

// A longer fill is given no value, since every caller would hold a copy of it.
constexpr uint64_t kMaxFillValueSize = kPageSize;

enum Flag : uint8_t { kCarry = 0, kParity = 2, kZero = 6, kSign = 7, kDirection = 10, kOverflow = 11 };

bool is_set(Flag flag, const Registers& registers) {
  return (registers[format::kFlags] >> flag & 1) != 0;
}

// Conditions come in pairs, the odd one the negation of the even one.
bool condition_holds(uint8_t condition, const Registers& registers) {
  const auto flag = [&](Flag which) { return is_set(which, registers); };
  const bool less = flag(kSign) != flag(kOverflow);
  const std::array<bool, 8> even = {flag(kOverflow), flag(kCarry),  flag(kZero), flag(kCarry) || flag(kZero),
                                    flag(kSign),     flag(kParity), less,        less || flag(kZero)};
  return even[condition / 2] != (condition % 2 == 1);
}

std::string low_bytes(uint64_t value, size_t width) {
  return {reinterpret_cast<const char*>(&value), std::min(width, sizeof value)};
}

std::optional<uint64_t> integer_of(const Operand& operand, const Registers& registers) {
  if (const auto* immediate = std::get_if<Immediate>(&operand)) return immediate->value;
  if (const auto* general = std::get_if<GeneralRegister>(&operand)) {
    return registers[general->number] >> (general->high_byte ? 8 : 0);
  }
  return std::nullopt;
}

Address effective_address(const MemoryOperand& memory, const Registers& registers) {
  const uint64_t base = memory.base ? registers[*memory.base] : 0;
  const uint64_t index = memory.index ? registers[*memory.index] : 0;
  return Address(base + index * memory.scale + memory.displacement);
}

// The result of a read-modify-write. Only its low `form.width` bytes count.
std::optional<uint64_t> modified(const StoreForm& form, uint64_t old, const Registers& registers) {
  using enum Operation;
  if (form.operation == kIncrement) return old + 1;
  if (form.operation == kDecrement) return old - 1;
  if (form.operation == kNegate) return 0 - old;
  if (form.operation == kNot) return ~old;

  const std::optional<uint64_t> source = integer_of(form.source, registers);
  if (!source) return std::nullopt;
  const uint64_t carry = is_set(kCarry, registers) ? 1 : 0;
  const uint64_t count = *source & (form.width == 8 ? 63 : 31);
  const unsigned spare_bits = 64 - 8 * form.width;
  switch (form.operation) {
    case kAdd:
      return old + *source;
    case kAddWithCarry:
      return old + *source + carry;
    case kSubtract:
      return old - *source;
    case kSubtractWithBorrow:
      return old - *source - carry;
    case kAnd:
      return old & *source;
    case kOr:
      return old | *source;
    case kXor:
      return old ^ *source;
    case kShiftLeft:
      return old << count;
    case kShiftRight:
      return old >> count;
    case kShiftRightSigned:
      return static_cast<uint64_t>(static_cast<int64_t>(old << spare_bits) >> spare_bits >> count);
    default:
      return std::nullopt;
  }
}

std::optional<std::string> modified_value(const StoreForm& form, Address address, const format::Write& write,
                                          const Registers& registers) {
  // Across two pages, only a part of the old value was saved.
  if (address != write.address || write.old_bytes.size() < form.width) return std::nullopt;
  uint64_t old = 0;
  std::memcpy(&old, write.old_bytes.data(), std::min<size_t>(form.width, sizeof old));
  const std::optional<uint64_t> result = modified(form, old, registers);
  return result ? std::optional(low_bytes(*result, form.width)) : std::nullopt;
}

std::optional<std::string> source_value(const StoreForm& form, const Registers& registers) {
  const std::optional<uint64_t> source = integer_of(form.source, registers);
  if (!source) return std::nullopt;
  std::string value = low_bytes(*source, form.width);
  if (form.operation == Operation::kMoveSwapped) std::reverse(value.begin(), value.end());
  return value;
}

std::optional<std::string> lane_value(const StoreForm& form, const format::Write& write) {
  const auto* source = std::get_if<VectorRegister>(&form.source);
  if (source == nullptr || source->number != write.vector_register) return std::nullopt;
  // The CPU ignores the bits of a lane number that are past the register's end.
  const size_t offset = size_t{form.selector} * form.width % source->size;
  if (offset + form.width > write.vector_value.size()) return std::nullopt;
  return std::string(write.vector_value.substr(offset, form.width));
}

std::optional<std::string> value_of(const StoreForm& form, AddressRange range, const format::Write& write,
                                    const Registers& registers) {
  using enum Operation;
  const bool succeeded = write.compare_and_set == format::CompareAndSet::kSucceeded;
  switch (form.operation) {
    case kMove:
    case kMoveSwapped:
      return source_value(form, registers);
    case kSetIf:
      return low_bytes(condition_holds(form.selector, registers) ? 1 : 0, 1);
    case kCompareAndSet:
      return succeeded ? source_value(form, registers) : std::nullopt;
    case kCompareAndSetPair:
      if (!succeeded) return std::nullopt;
      return low_bytes(registers[format::kRbx], form.width / 2) + low_bytes(registers[format::kRcx], form.width / 2);
    case kVectorLane:
      return lane_value(form, write);
    case kFillString: {
      if (range.size() > kMaxFillValueSize) return std::nullopt;
      std::string value;
      while (value.size() < range.size()) value += low_bytes(registers[format::kRax], form.width);
      return value;
    }
    case kCopyString:
    case kOpaque:
      return std::nullopt;
    default:
      return modified_value(form, range.begin, write, registers);
  }
}

Atomicity atomicity_of(const Instruction& instruction) {
  if (instruction.name.starts_with("cmpxchg")) return Atomicity::kCompareAndSet;
  if (instruction.name == "xchg") return Atomicity::kExchange;
  return instruction.text.starts_with("lock ") ? Atomicity::kUpdate : Atomicity::kNone;
}

// One store faults at its first byte, or where it enters a second page.
std::optional<AddressRange> single_range(const StoreForm& form, Address fault, const Registers& registers) {
  const Address begin = effective_address(form.target, registers);
  const AddressRange range{begin, begin + form.width};
  const bool agrees = range.contains(fault) && (fault == begin || fault.page_offset() == 0);
  return agrees ? std::optional(range) : std::nullopt;
}

// The CPU works through a repeated store in blocks, so it may fault ahead of rdi.
std::optional<AddressRange> repeated_range(const StoreForm& form, Address fault, const Registers& registers) {
  const uint64_t count = registers[format::kRcx];
  if (count > format::kMaxHeapSize) return std::nullopt;
  const uint64_t size = count * form.width;
  const Address next(registers[format::kRdi]);
  const Address begin = is_set(kDirection, registers) ? next + form.width - size : next;
  const AddressRange range{begin, begin + size};
  return range.contains(fault) ? std::optional(range) : std::nullopt;
}

}  // namespace

StoreDecoder::StoreDecoder() : disassembler_(std::make_unique<Disassembler>()) {}

StoreDecoder::~StoreDecoder() = default;

Store StoreDecoder::decode(const format::Write& write) {
  Store store{.stored = write.compare_and_set != format::CompareAndSet::kFailed};
  const std::optional<Instruction> instruction = disassembler_->disassemble(write.instruction, write.pc);
  if (!instruction) {
    store.text = write.instruction.empty() ? "(unknown)" : "(unknown) " + to_hex(write.instruction);
    return store;
  }
  store.text = instruction->text;
  store.atomicity = atomicity_of(*instruction);

  const std::optional<StoreForm> form = store_form_of(*instruction);
  if (!form) return store;
  const bool repeated =
      instruction->repeated && (form->operation == Operation::kFillString || form->operation == Operation::kCopyString);
  if (!repeated) store.width = form->width;
  store.displacement = static_cast<int32_t>(form->target.displacement);

  if (write.registers.size() != sizeof(Registers) || !form->target.computable) return store;
  const auto registers = format::item_at<Registers>(write.registers, 0);
  const std::optional<AddressRange> range =
      repeated ? repeated_range(*form, write.address, registers) : single_range(*form, write.address, registers);
  if (!range) return store;
  store.address = range->begin;
  store.width = range->size();
  if (store.stored) store.value = value_of(*form, *range, write, registers);
  return store;
}

}  // namespace heapreel::decoder
