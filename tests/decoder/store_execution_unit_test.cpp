// Compares the store decoder, and the replay of watched stores, with what this CPU does.

#include <algorithm>
#include <random>

#include "base/hex.h"
#include "decoder/store_decoder.h"
#include "preload/x86/store_replay.h"
#include "store_encodings.h"
#include "store_rig.h"
#include "support/catch.h"

using namespace heapreel;
using namespace heapreel::test;
using format::Bytes;
using format::CompareAndSet;

namespace {

using preload::kArithmeticFlags;
constexpr uint64_t kDirectionFlag = 1 << 10;

struct Operands {
  int reg = 0;
  int base = 0;
  int index = 0;  // rsp stands for none.
  int log_scale = 0;
  int mod = 0;
  bool relative = false;
  int32_t displacement = 0;
};

std::string opcode_bytes(const StoreEncoding& form, const Operands& operands, bool lock, bool empty_rex) {
  const int rxb = (operands.reg >> 3 & 1) << 2 | (operands.index >> 3) << 1 | operands.base >> 3;
  const int pp = form.prefix == 0x66 ? 1 : form.prefix == 0xf3 ? 2 : form.prefix == 0xf2 ? 3 : 0;
  const int w = form.wide ? 1 : 0;
  std::vector<int> code;
  if (form.scheme == Scheme::kLegacy) {
    if (form.prefix != 0) code.push_back(form.prefix);
    if (lock) code.insert(operands.mod == 1 ? code.begin() : code.end(), 0xf0);
    if (w != 0 || rxb != 0 || empty_rex) code.push_back(0x40 | w << 3 | rxb);
    if (form.map >= 1) code.push_back(0x0f);
    if (form.map >= 2) code.push_back(form.map == 2 ? 0x38 : 0x3a);
  } else if (form.scheme == Scheme::kVex && form.map == 1 && w == 0 && (rxb & 3) == 0) {
    code = {0xc5, (~rxb & 4) << 5 | 0x78 | form.length << 2 | pp};
  } else if (form.scheme == Scheme::kVex) {
    code = {0xc4, (~rxb & 7) << 5 | form.map, w << 7 | 0x78 | form.length << 2 | pp};
  } else {
    code = {0x62, (~rxb & 7) << 5 | (~operands.reg & 16) | form.map, w << 7 | 0x7c | pp,
            form.length << 5 | 8 | (form.kind == FormKind::kMasked ? 1 : 0)};
  }
  code.push_back(form.opcode);
  return {code.begin(), code.end()};
}

std::string operand_bytes(const Operands& operands) {
  const bool has_sib = !operands.relative && (operands.index != format::kRsp || (operands.base & 7) == 4);
  std::string code(1,
                   static_cast<char>(operands.mod << 6 | (operands.reg & 7) << 3 | (has_sib ? 4 : operands.base & 7)));
  if (has_sib) code += static_cast<char>(operands.log_scale << 6 | (operands.index & 7) << 3 | (operands.base & 7));
  const size_t size = operands.relative || operands.mod == 2 ? 4 : operands.mod;
  return code.append(reinterpret_cast<const char*>(&operands.displacement), size);
}

// What a watch's handler would have written, by address, or nothing if it left the instruction to the CPU.
struct Replayed {
  bool handled = false;
  AddressRange written;
  uint64_t bytes = 0;
};
Replayed replayed;

void replay_store(Address fault, ucontext_t& context) {
  static void* const code =
      mmap(nullptr, kPageSize, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  preload::StoreReplay replay(context, fault,
                              std::span<uint8_t, preload::StoreReplay::kCodeSize>(static_cast<uint8_t*>(code),
                                                                                  preload::StoreReplay::kCodeSize));
  do {
    const std::optional<preload::PendingStore> store = replay.next();
    replayed.handled = store.has_value();
    if (!store) return;
    for (uint64_t offset = 0; offset < preload::PendingStore::kSize; ++offset) {
      if (!store->written[offset]) continue;
      const Address byte = store->begin + offset;
      *static_cast<uint8_t*>(memory::as_pointer(byte)) = store->after[offset];
      replayed.written = {replayed.bytes++ == 0 ? byte : replayed.written.begin, byte + 1};
    }
  } while (replay.advance());
}

class Trials {
 public:
  Trials() { random_bytes(StoreRig::kScratchSize).copy(rig_.scratch(), StoreRig::kScratchSize); }

  void check_one(const StoreEncoding& form) {
    const Address target = random_target(form);
    const StoreRig::Input input = input_for(form, target);
    const bool zero = rig_.run(input);
    const bool compares = form.kind == FormKind::kCompareAndSet;
    // A store that changes nothing by its mask, its count or its comparison need not fault.
    if (!rig_.fault().address) {
      REQUIRE(form.kind != FormKind::kPlain);
      return;
    }
    const decoder::Store store = decode(input, !compares ? CompareAndSet::kNotRun
                                               : zero    ? CompareAndSet::kSucceeded
                                                         : CompareAndSet::kFailed);
    INFO(store.text << "  " << to_hex(input.instruction));
    CHECK(store.stored == (!compares || zero));
    if (form.kind == FormKind::kMasked) {
      CHECK((store.width == 0 && !store.address && !store.value));
      return;
    }
    if (store.width != 0) CHECK(store.width == static_cast<uint64_t>(form.width));
    if (!store.address) {
      if (!form.beyond_capstone4) FAIL_CHECK("no address");
      return;
    }
    CHECK(store.address->value == target.value);
    const bool lacks_old = form.kind == FormKind::kModify && target.page_offset() + form.width > kPageSize;
    CHECK(store.value.has_value() == (store.stored && form.kind != FormKind::kX87 && !lacks_old));
    check_memory(store);
  }

  void check_string(int opcode, int width, bool repeat) {
    AddressRange range;
    const StoreRig::Input input = string_input(opcode, width, repeat, range);
    const bool down = (input.registers[format::kFlags] & kDirectionFlag) != 0;
    rig_.run(input);
    const decoder::Store store = decode(input, CompareAndSet::kNotRun);
    INFO(store.text << "  " << to_hex(input.instruction));
    const uint64_t remaining = repeat ? rig_.fault().registers[format::kRcx] * width : width;
    REQUIRE(store.width == remaining);
    REQUIRE(store.address == (down ? range.begin : range.end - remaining));
    CHECK(store.value.has_value() == (opcode == 0xaa));
    check_memory(store);
  }

  void check_replay(const StoreEncoding& form) {
    const Address target = random_target(form);
    StoreRig::Input input = input_for(form, target);
    const bool zero = compare_replay(input);
    INFO(to_hex(input.instruction));
    if (!rig_.fault().address) return;
    ++(replayed.handled ? handled : declined);
    if (form.kind == FormKind::kX87) CHECK_FALSE(replayed.handled);
    if (!replayed.handled) {
      // rsp is not the program's in the handler.
      CHECK((form.kind == FormKind::kX87 || input.vector_register == format::kRsp));
    } else if (form.kind == FormKind::kPlain || (form.kind == FormKind::kCompareAndSet && zero)) {
      CHECK(
          (replayed.written == AddressRange{target, target + form.width} && replayed.bytes == replayed.written.size()));
    } else if (form.kind == FormKind::kCompareAndSet) {
      CHECK(replayed.bytes == 0);
    } else if (replayed.bytes != 0) {
      CHECK((replayed.written.begin >= target && replayed.written.end <= target + form.width));
    }
  }

  void check_string_replay(int opcode, int width, bool repeat) {
    AddressRange range;
    StoreRig::Input input = string_input(opcode, width, repeat, range);
    // A copy that overlaps its source feeds on what it has just written.
    if (below(3) == 0) input.registers[format::kRsi] = input.registers[format::kRdi] + below(200) - 100;
    compare_replay(input);
    CHECK(replayed.handled);
  }

  int handled = 0;
  int declined = 0;

 private:
  // Runs it both ways from the same memory. Returns the zero flag.
  bool compare_replay(StoreRig::Input& input) {
    INFO(to_hex(input.instruction));
    input.saves_registers = true;
    const std::string before(rig_.scratch(), StoreRig::kScratchSize);
    rig_.run(input);
    const std::string by_cpu(rig_.scratch(), StoreRig::kScratchSize);
    before.copy(rig_.scratch(), before.size());
    input.handler = replay_store;
    replayed = {};
    const bool zero = rig_.run(input);
    CHECK(to_hex(Bytes(rig_.scratch(), sizeof(format::Registers))) ==
          to_hex(by_cpu.substr(0, sizeof(format::Registers))));
    CHECK((Bytes(rig_.scratch(), StoreRig::kScratchSize) == by_cpu));
    return zero;
  }

  StoreRig::Input input_for(const StoreEncoding& form, Address target) {
    StoreRig::Input input = random_input();
    encode(form, target, input);
    random_bytes(form.width).copy(pointer(target), form.width);
    if (form.kind == FormKind::kCompareAndSet && below(2) == 0) make_equal(form, target, input.registers);
    input.protect_from = target + (below(2) == 0 ? 0 : form.width - 1);
    return input;
  }

  StoreRig::Input string_input(int opcode, int width, bool repeat, AddressRange& range) {
    StoreRig::Input input = random_input();
    const Address target = Address::of(rig_.scratch()) + 3 * kPageSize - below(300);
    const uint64_t count = repeat ? 1 + below(500) : 1;
    const bool down = below(2) == 0;
    input.registers[format::kRdi] = target.value;
    input.registers[format::kRsi] = (target + 3 * kPageSize).value;
    if (repeat) input.registers[format::kRcx] = count;
    if (down) input.registers[format::kFlags] |= kDirectionFlag;
    if (repeat) input.instruction = "\xf3";
    if (width == 2) input.instruction.insert(below(input.instruction.size() + 1), 1, '\x66');
    if (width == 8) input.instruction += '\x48';
    input.instruction += static_cast<char>(opcode + (width > 1 ? 1 : 0));
    range.begin = down ? target - (count - 1) * width : target;
    range.end = range.begin + count * width;
    // Protecting only the last page makes a long store fault when a part of it is done.
    input.protect_from = below(2) == 0 ? range.begin : range.end - 1;
    return input;
  }

  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  static char* pointer(Address address) { return reinterpret_cast<char*>(address.value); }

  std::string random_bytes(size_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = static_cast<char>(random_());
    return bytes;
  }

  StoreRig::Input random_input() {
    StoreRig::Input input{.vector_value = random_bytes(StoreRig::vector_size()),
                          .mask = static_cast<uint16_t>(random_())};
    for (uint64_t& value : input.registers) value = random_();
    input.registers[format::kFlags] &= kArithmeticFlags;
    return input;
  }

  // Often across a page boundary. A locked store stays within a cache line, as kernels punish those that do not.
  Address random_target(const StoreEncoding& form) {
    const int before_boundary = below(4) == 0 ? below(form.width) : below(kPageSize);
    const Address target = Address::of(rig_.scratch()) + 4 * kPageSize - before_boundary;
    return form.aligned || form.lockable ? target - target.value % form.width : target;
  }

  Operands random_operands(const StoreEncoding& form) {
    Operands operands{.log_scale = below(4), .mod = below(3), .relative = below(12) == 0};
    operands.reg = form.digit >= 0 ? form.digit : below(form.scheme == Scheme::kEvex ? 32 : 16);
    // An exchange would overwrite rsp.
    if (form.digit < 0 && form.lockable && operands.reg == format::kRsp) operands.reg = format::kRbp;
    operands.index = format::kRsp;
    if (operands.relative) {
      operands.mod = 0;
      operands.base = format::kRbp;
      return operands;
    }
    const auto is_reserved = [&](int number) {
      return number == format::kRsp ||
             (form.kind == FormKind::kCompareAndSet && (number == format::kRax || number == format::kRdx));
    };
    do operands.base = below(16);
    while (is_reserved(operands.base));
    if (const int index = below(32); index < 16 && index != operands.base && !is_reserved(index))
      operands.index = index;
    if (operands.mod == 0 && (operands.base & 7) == format::kRbp) operands.mod = 1;
    if (operands.mod == 1) operands.displacement = below(256) - 128;
    if (operands.mod == 2) operands.displacement = static_cast<int32_t>(random_());
    return operands;
  }

  // Chooses operands, and registers that make them name `target`.
  void encode(const StoreEncoding& form, Address target, StoreRig::Input& input) {
    Operands operands = random_operands(form);
    const std::string opcode = opcode_bytes(form, operands, form.lockable && below(2) == 0, below(4) == 0);
    const std::string immediate = random_bytes(form.immediate_size);
    if (operands.relative) {
      const size_t size = opcode.size() + operand_bytes(operands).size() + immediate.size();
      operands.displacement = static_cast<int32_t>(target - (rig_.instruction_address() + size));
    } else {
      // EVEX counts a one-byte displacement in units of the operand's size.
      const int64_t unit = form.scheme == Scheme::kEvex && operands.mod == 1 ? form.width : 1;
      const uint64_t index = operands.index == format::kRsp ? 0 : input.registers[operands.index];
      input.registers[operands.base] = target.value - (index << operands.log_scale) - operands.displacement * unit;
    }
    input.instruction = opcode + operand_bytes(operands) + immediate;
    input.vector_register = operands.reg;
    input.uses_x87 = form.kind == FormKind::kX87;
  }

  static void make_equal(const StoreEncoding& form, Address target, const format::Registers& registers) {
    const int size = form.digit >= 0 ? form.width / 2 : form.width;
    std::memcpy(pointer(target), &registers[format::kRax], size);
    std::memcpy(pointer(target + size), &registers[format::kRdx], form.width - size);
  }

  decoder::Store decode(const StoreRig::Input& input, CompareAndSet outcome) {
    const StoreRig::Fault& fault = rig_.fault();
    const Bytes old_bytes(fault.memory.data() + (fault.address - Address::of(rig_.scratch())),
                          std::min<uint64_t>(64, kPageSize - fault.address.page_offset()));
    return decoder_.decode({.address = fault.address,
                            .pc = fault.pc,
                            .instruction = Bytes(pointer(fault.pc), 15),
                            .registers = format::as_bytes(std::span<const uint64_t>(fault.registers)),
                            .vector_register = input.vector_register,
                            .vector_value = input.vector_value,
                            .old_bytes = old_bytes,
                            .compare_and_set = outcome});
  }

  // The store's range holds its value, and nothing else has changed since the fault.
  void check_memory(const decoder::Store& store) {
    const Bytes after(rig_.scratch(), StoreRig::kScratchSize);
    const size_t offset = store.address.value_or(Address()) - Address::of(rig_.scratch());
    if (store.value) CHECK(to_hex(*store.value) == to_hex(after.substr(offset, store.width)));
    std::string expected(rig_.fault().memory.data(), StoreRig::kScratchSize);
    if (store.stored) expected.replace(offset, store.width, after.substr(offset, store.width));
    CHECK((expected == after));
  }

  std::mt19937_64 random_{1};
  StoreRig rig_;
  decoder::StoreDecoder decoder_;
};

}  // namespace

TEST_CASE("decoded stores are what the CPU wrote", "[decoder]") {
  Trials trials;
  for (const StoreEncoding& form : store_encodings()) {
    for (int round = 0; round < 60; ++round) trials.check_one(form);
  }
}

TEST_CASE("decoded string stores are what the CPU wrote", "[decoder]") {
  Trials trials;
  for (const int opcode : {0xa4, 0xaa}) {
    for (const int width : {1, 2, 4, 8}) {
      for (int round = 0; round < 100; ++round) trials.check_string(opcode, width, round % 4 != 0);
    }
  }
}

TEST_CASE("a replayed store leaves memory and registers as the CPU does", "[watch]") {
  Trials trials;
  for (const StoreEncoding& form : store_encodings()) {
    for (int round = 0; round < 40; ++round) trials.check_replay(form);
  }
  CHECK(trials.handled > 10 * trials.declined);
  for (const int opcode : {0xa4, 0xaa}) {
    for (const int width : {1, 2, 4, 8}) {
      for (int round = 0; round < 100; ++round) trials.check_string_replay(opcode, width, round % 4 != 0);
    }
  }
}
