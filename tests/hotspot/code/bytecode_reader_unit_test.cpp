#include "hotspot/code/bytecode_reader.h"

#include <random>
#include <set>

#include "support/catch.h"

namespace heapreel::test {
namespace {

// Assembles by the layouts of the JVM's specification.
struct Bytecodes {
  std::vector<uint8_t> bytes;
  std::vector<int32_t> starts;

  int32_t size() const { return static_cast<int32_t>(bytes.size()); }
  void add(std::initializer_list<uint8_t> instruction) {
    starts.push_back(size());
    bytes.insert(bytes.end(), instruction);
  }
  void add_number(int32_t number) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(static_cast<uint32_t>(number) >> shift);
  }
  // Only its last case jumps anywhere but to itself.
  void add_switch(bool is_dense, int32_t cases, int32_t target) {
    const int32_t start = size();
    add({static_cast<uint8_t>(is_dense ? 170 : 171)});
    bytes.resize((bytes.size() + 3) / 4 * 4);
    add_number(0);
    if (is_dense) add_number(-3);
    add_number(is_dense ? cases - 4 : cases);
    for (int32_t index = 1; index <= cases; ++index) {
      if (!is_dense) add_number(index);
      add_number(index == cases ? target - start : 0);
    }
  }
};

TEST_CASE("the bytecode reader finds each instruction, and where a switch jumps") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Bytecodes code;
    for (int count = 0; count < 20; ++count) {
      const auto noise = static_cast<uint8_t>(random());
      const unsigned kind = random() % 7;
      if (kind == 0) code.add({96});                                    // iadd
      if (kind == 1) code.add({16, noise});                             // bipush
      if (kind == 2) code.add({181, noise, noise});                     // putfield
      if (kind == 3) code.add({197, noise, noise, 2});                  // multianewarray
      if (kind == 4) code.add({185, noise, noise, 1, 0});               // invokeinterface
      if (kind == 5) code.add({196, 21, noise, noise});                 // wide iload
      if (kind == 6) code.add({196, 132, noise, noise, noise, noise});  // wide iinc
    }
    const auto reader = [&] { return hotspot::BytecodeReader(code.bytes); };
    const auto targets = [&] {
      std::set<int32_t> found;
      reader().for_each_jump_target([&](int32_t bci) { found.insert(bci); });
      return found;
    };
    REQUIRE(targets().empty());

    const int32_t head = code.starts[1 + random() % 18];
    const int32_t jump = code.size();
    code.add_switch(round % 2 == 0, 1 + static_cast<int32_t>(random() % 5), head);
    code.add({177});

    std::vector<int32_t> found;
    for (int32_t bci = 0; bci < reader().size(); bci = reader().next(bci)) found.push_back(bci);
    REQUIRE(found == code.starts);
    CHECK(targets() == std::set{head, jump});
  }
}

}  // namespace
}  // namespace heapreel::test
