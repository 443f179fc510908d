#include "hotspot/code/operand_stack.h"

#include <random>

#include "hotspot/code/method_descriptor.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// Builds well-formed expressions, whose effect on the stack is known from their type alone.
class Expressions {
 public:
  enum Type : uint8_t { kInt, kLong, kFloat, kDouble };

  explicit Expressions(unsigned seed) : random_(seed) {}

  void add(Type type, int depth) {
    const auto other = static_cast<Type>(random_() % 4);
    const bool is_wide = type % 2 == 1;
    switch (depth == 0 ? random_() % 2 : random_() % 9) {
      case 0:
        return emit({21 + type, 7});  // xload 7
      case 1:
        return emit({26 + type * 4 + 2});  // xload_2
      case 2:
        add(type, depth - 1);
        add(type, depth - 1);
        return emit({96 + type + static_cast<int>(random_() % 5) * 4});  // xadd to xrem
      case 3:
        add(type, depth - 1);
        return emit({116 + type});  // xneg
      case 4:
        add(other, depth - 1);
        if (other != type) emit({133 + other * 3 + type - (type > other ? 1 : 0)});  // x2y
        return;
      case 5:
        emit({42});  // aload_0
        add(kInt, depth - 1);
        return emit({46 + type});  // xaload
      case 6:
        add(type, depth - 1);
        return emit({is_wide ? 92 : 89, 54 + type, 7});  // dup, xstore 7
      case 7:
        emit({42});
        add(kInt, depth - 1);
        add(type, depth - 1);
        return emit({is_wide ? 94 : 91, 79 + type});  // dup_x2, xastore
      default:
        add(type, depth - 1);
        if (type > kLong) return;
        add(kInt, depth - 1);
        return emit({120 + type});  // xshl
    }
  }

  void emit(std::initializer_list<int> bytes) { code.insert(code.end(), bytes.begin(), bytes.end()); }

  std::vector<uint8_t> code;

 private:
  std::mt19937 random_;
};

TEST_CASE("a constant index is still known below any expression") {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    const auto type = static_cast<Expressions::Type>(seed % 4);
    Expressions built(seed);
    built.emit({42, 16, static_cast<int>(seed % 100)});  // aload_0, bipush
    built.add(type, 4);

    const hotspot::BytecodeReader reader(built.code);
    hotspot::OperandStack stack;
    for (int32_t bci = 0; bci < reader.size(); bci = reader.next(bci)) stack.run(reader, bci);
    CAPTURE(seed);
    const int slots = 1 + type % 2;
    REQUIRE(stack.at(0).known == format::KnownValue::kUnknown);
    REQUIRE(stack.at(slots).known == format::KnownValue::kConstant);
    REQUIRE(stack.at(slots).constant == seed % 100);
  }
}

TEST_CASE("a method's descriptor gives its slots, and one that is cut short gives nothing") {
  using hotspot::MethodDescriptor;
  const std::string text = "(I[[JLa/B;D[La/J;)J";
  const auto parsed = MethodDescriptor::parse(text, true).value_or(MethodDescriptor());
  CHECK(parsed.argument_slots == 7);
  CHECK(parsed.result_slots == 2);
  CHECK(parsed.erased == MethodDescriptor::parse("(Lx;ZLx;Lx;DLx;Lx;)V", false).value_or(parsed).erased_but_last);
  for (size_t size = 0; size < text.size(); ++size) CHECK_FALSE(MethodDescriptor::parse(text.substr(0, size), false));
}

}  // namespace
}  // namespace heapreel::test
