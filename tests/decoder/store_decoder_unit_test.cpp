#include "decoder/store_decoder.h"

#include <random>

#include "support/catch.h"

using namespace heapreel;
using namespace std::literals;
using decoder::Store;
using format::Bytes;

namespace {

constexpr Address kPage(0x7000'0000);
constexpr uint64_t kDownwards = 1 << 10;

// A store with rdi at `target`, which is also where it faulted.
struct Trap {
  Trap(Bytes instruction, Address target) : write{.address = target, .instruction = instruction} {
    registers[format::kRdi] = target.value;
    registers[format::kRax] = 0x4847464544434241;
    write.registers = format::as_bytes(std::span<uint64_t>(registers));
  }
  Store decode() const { return decoder::StoreDecoder().decode(write); }

  format::Registers registers{};
  format::Write write;
};

}  // namespace

TEST_CASE("a store has its text, place and value", "[decoder]") {
  const Store store = Trap("\x89\x07\x90\x90", kPage + 8).decode();
  CHECK(store.text == "mov dword ptr [rdi], eax");
  CHECK(store.address == kPage + 8);
  CHECK(store.width == 4);
  CHECK(store.value == "ABCD");
  CHECK(store.stored);
}

TEST_CASE("an AVX-512 store with a high index register has its text", "[decoder]") {
  CHECK(Trap("\x62\xb1\x7e\x48\x7f\x44\x90\x01", kPage).decode().text ==
        "vmovdqu32 zmmword ptr [rax + r10*4 + 0x40], zmm0");
}

TEST_CASE("undecodable bytes are shown in hex", "[decoder]") {
  const Store store = Trap("\x06\xff", kPage).decode();
  CHECK(store.text == "(unknown) 06ff");
  CHECK(store.width == 0);
  CHECK(Trap("", kPage).decode().text == "(unknown)");
}

TEST_CASE("registers that do not explain the fault give no address or value", "[decoder]") {
  Trap trap("\x48\x89\x07", kPage + 8);
  SECTION("elsewhere") {
    trap.write.address = kPage + 64;
  }
  SECTION("inside the store, but not where a page starts") {
    trap.write.address = kPage + 12;
  }
  SECTION("cut short") {
    trap.write.registers.remove_suffix(8);
  }
  SECTION("relative to gs") {
    trap.write.instruction = "\x65\x48\x89\x07";
  }
  const Store store = trap.decode();
  CHECK(store.width == 8);
  CHECK_FALSE(store.address);
  CHECK_FALSE(store.value);
}

TEST_CASE("a compare-and-set that was not run has no value", "[decoder]") {
  const Store store = Trap("\xf0\x0f\xb1\x07", kPage).decode();
  CHECK(store.address == kPage);
  CHECK(store.stored);
  CHECK_FALSE(store.value);
}

TEST_CASE("a vector store needs the right register, and enough of it", "[decoder]") {
  Trap trap("\xc5\xfe\x7f\x0f", kPage);  // vmovdqu [rdi], ymm1
  const std::string ymm(32, 'v');
  trap.write.vector_register = 1;
  trap.write.vector_value = ymm;
  REQUIRE(trap.decode().value == ymm);
  SECTION("another register") {
    trap.write.vector_register = 2;
  }
  SECTION("only its low half") {
    trap.write.vector_value.remove_suffix(16);
  }
  CHECK(trap.decode().width == 32);
  CHECK_FALSE(trap.decode().value);
}

TEST_CASE("a long fill has a range but no value", "[decoder]") {
  Trap trap("\xf3\x48\xab", kPage);
  trap.registers[format::kRcx] = 1 << 20;
  trap.registers[format::kFlags] = kDownwards;
  const Store store = trap.decode();
  CHECK(store.width == 8 << 20);
  CHECK(store.address == kPage + 8 - (8 << 20));
  CHECK_FALSE(store.value);

  trap.registers[format::kRcx] = ~uint64_t{0};
  CHECK(trap.decode().width == 0);
}

TEST_CASE("loads and compares are not stores", "[decoder]") {
  for (const Bytes instruction : {"\x8b\x07"sv, "\x39\x07"sv, "\x0f\x10\x07"sv, "\xf2\x0f\x10\x07"sv, "\x03\x07"sv}) {
    const Store store = Trap(instruction, kPage).decode();
    INFO(store.text);
    CHECK(store.width == 0);
    CHECK_FALSE(store.address);
  }
}

TEST_CASE("random bytes never give an inconsistent store", "[decoder]") {
  std::mt19937_64 random(1);
  const auto random_bytes = [&](size_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };
  decoder::StoreDecoder decoder;
  int values = 0;
  for (int round = 0; round < 100'000; ++round) {
    const std::string instruction = random_bytes(random() % 20);
    const std::string vector = random_bytes(random() % 80);
    const std::string old = random_bytes(random() % 80);
    // Equal registers make it likely that an operand's address is the fault's.
    format::Registers registers;
    registers.fill(round % 2 == 0 ? random() : random() % 64);
    const format::Write write{.address = Address(registers[0]),
                              .pc = Address(random()),
                              .instruction = instruction,
                              .registers = format::as_bytes(std::span<uint64_t>(registers)),
                              .vector_register = static_cast<uint8_t>(random() % 8),
                              .vector_value = vector,
                              .old_bytes = old,
                              .compare_and_set = static_cast<format::CompareAndSet>(random() % 4)};
    const Store store = decoder.decode(write);
    const bool placed = !store.address || write.address - *store.address < store.width;
    const bool sized = !store.value || (store.address && store.stored && store.value->size() == store.width);
    if (store.text.empty() || !placed || !sized) FAIL("round " << round << ": " << store.text);
    values += store.value ? 1 : 0;
  }
  CHECK(values > 1000);
}
