#include "classfile/probe_code.h"

#include <algorithm>

#include "classfile/class_builder.h"
#include "classfile/class_file.h"
#include "classfile/probe_class.h"
#include "classfile/stack_effect.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using namespace classfile;

// Runs inserted code on a stack of letters, one for each slot: o for the owner or array, i for the index, v for the
// value, p for what was peeked, s for the site and 0 for zero. Each call is noted with its arguments.
class LetterMachine {
 public:
  LetterMachine(const ClassFile& file, const PoolAdditions& additions, std::string operands)
      : stack(std::move(operands)),
        pool_bytes_(std::string(file.pool().bytes()) + additions.bytes()),
        pool_(pool_bytes_, additions.count()) {}

  void run(std::string_view code) {
    for_each_instruction(code, [&](const Instruction& instruction) {
      const StackEffect effect = stack_effect(instruction, pool_);
      REQUIRE(effect.pops <= stack.size());
      const std::string taken = stack.substr(stack.size() - effect.pops);
      stack.resize(stack.size() - effect.pops);
      stack += result_of(instruction, taken, effect.pushes);
      deepest = std::max(deepest, stack.size());
    });
  }

  std::string stack;
  std::string calls;
  size_t deepest = 0;

 private:
  std::string result_of(const Instruction& instruction, const std::string& taken, size_t slots) {
    const auto filled = [&](char letter) { return std::string(slots, letter); };
    const uint8_t opcode = instruction.opcode();
    if (opcode == kSwap) return {taken[1], taken[0]};
    if (opcode >= kDup && opcode <= kDup2X2) return taken.substr(2 * taken.size() - slots) + taken;
    if (opcode == kSipush || opcode == kLdcW) return "s";
    if (opcode == kAconstNull || opcode == kIconst0 || opcode == kLconst0) return filled('0');
    if (const std::optional<LocalAccess> access = instruction.local_access()) {
      if (access->is_store) locals_[access->local] = taken;
      return access->is_store ? "" : locals_.at(access->local);
    }
    if (opcode == kInvokestatic) require_in_probe(instruction.constant());
    if (opcode != kPop && opcode != kPop2) calls += "(" + taken + ")";
    return filled('p');
  }

  void require_in_probe(uint16_t constant) const {
    static const std::string bytes = probe_class_for(17);
    static const ClassFile probe(bytes);
    const NameAndType called = pool_.name_and_type(constant);
    CAPTURE(called.name, called.descriptor);
    REQUIRE(pool_.owner(constant) == probe.name());
    REQUIRE(std::any_of(probe.methods().begin(), probe.methods().end(), [&](const Member& method) {
      constexpr uint16_t kPublicAndStatic = 9;
      return method.name == called.name && method.descriptor == called.descriptor && method.flags == kPublicAndStatic;
    }));
  }

  std::string pool_bytes_;
  ConstantPool pool_;
  std::map<uint32_t, std::string> locals_ = {{0, "o"}};
};

TEST_CASE("the code around a store peeks, stores and logs the right operands, and leaves nothing behind") {
  const std::string type = GENERATE("Z", "B", "C", "S", "I", "F", "J", "D", "LBase;", "[J");
  const uint32_t site = GENERATE(1, 40'000);
  const uint16_t first_free_local = GENERATE(1, 300);
  CAPTURE(type, site, first_free_local);
  ClassBuilder builder;
  const std::string field = builder.field("value", type);
  const std::string bytes = builder.bytes();
  const ClassFile file(bytes);
  PoolAdditions additions(file.pool());
  ProbeCode probes(additions, first_free_local);
  const bool is_wide = type == "J" || type == "D";

  const auto calls_of = [&](const std::string& operands, const Insertion& insertion, const std::string& store) {
    LetterMachine machine(file, additions, operands);
    machine.run(insertion.before + store + insertion.after);
    CHECK(machine.stack.empty());
    CHECK(machine.deepest <= std::max<size_t>(operands.size(), 1) + probes.growth().stack);
    // A reference in a local would outlive its last use.
    CHECK((is_wide || probes.growth().locals == 0));
    return machine.calls;
  };

  CHECK(calls_of(is_wide ? "ovv" : "ov", probes.around_putfield(type[0], site), u1(kPutfield) + field) ==
        (is_wide ? "(os)(ovv)(oppvvs)" : "(os)(ov)(povs)"));
  CHECK(calls_of(is_wide ? "vv" : "v", probes.around_putstatic(type[0], Cursor(field).u2(), site),
                 u1(kPutstatic) + field) == (is_wide ? "()(vv)(ppvvs)" : "()(v)(pvs)"));
  CHECK(calls_of("", {.after = probes.after_early_store(type[0], site)}, "") ==
        (is_wide ? "(os)(o00pps)" : "(os)(0ops)"));
  if (const size_t position = std::string_view("IJFDLBCS").find(type[0]); position != std::string_view::npos) {
    const uint8_t opcode = kIastore + position;
    CHECK(calls_of(is_wide ? "oivv" : "oiv", probes.around_element_store(opcode, site), u1(opcode)) ==
          (is_wide ? "(oi)(oivv)(oippvvs)" : "(oi)(oiv)(oivps)"));
  }
}

}  // namespace
}  // namespace heapreel::test
