#pragma once

#include <random>

#include "classfile/class_builder.h"
#include "classfile/opcodes.h"

namespace heapreel::test {

// A method with every kind of store, jump and table. It is well formed, but would not verify.
class RandomMethod {
 public:
  // One instruction, or one with code around it. All offsets point to the start of a step.
  struct Step {
    std::string bytes;  // Only the opcode, for a jump.
    std::vector<size_t> targets;
  };

  RandomMethod(unsigned seed, ClassBuilder& builder) : seed_(seed), builder_(builder) {
    std::mt19937 random(seed);
    const size_t count = 2 + random() % 150;
    while (steps.size() < count) steps.push_back(random_step(random, count));
  }

  // The tables name the same steps however those have been changed.
  CodeParts assemble() const {
    std::vector<size_t> starts(steps.size() + 1);
    CodeParts code;
    // The first pass finds where each step starts.
    for (int pass = 0; pass < 2; ++pass) {
      code.bytecodes.clear();
      for (size_t index = 0; index < steps.size(); ++index) {
        code.bytecodes += encode(index, starts);
        starts[index + 1] = code.bytecodes.size();
      }
    }
    add_tables(starts, code);
    return code;
  }

  std::vector<Step> steps;

 private:
  Step random_step(std::mt19937& random, size_t count) {
    using namespace classfile;
    const auto one_of = [&](std::initializer_list<int> values) { return u1(values.begin()[random() % values.size()]); };
    const auto targets = [&](size_t wanted) {
      std::vector<size_t> chosen(wanted);
      for (size_t& target : chosen) target = random() % count;
      return chosen;
    };
    const std::vector<std::string> types = {"Z", "B", "C", "S", "I", "F", "J", "D", "LBase;", "[J"};
    switch (random() % 12) {
      case 0:
      case 1: {
        const std::string field = builder_.field("value", types[random() % types.size()]);
        return {one_of({kPutfield, kPutstatic, kGetfield}) + field};
      }
      case 2:
        return {u1(kIastore + random() % 8)};
      case 3:
        return {one_of({kIfeq, kIfeq + 13, kGoto, kJsr, kIfnull, kIfnonnull, kGotoW, kJsrW}), targets(1)};
      case 4:
        return {one_of({kTableswitch, kLookupswitch}), targets(2 + random() % 4)};
      case 5:
        return {u1(kWide) + u1(kIinc) + u2(1) + u1(kPutfield) + u1(kGoto)};  // Operands that look like opcodes.
      case 6:
        return {u1(kWide) + one_of({kAload, kRet, kLstore}) + u2(kIastore)};
      case 7:
        return {one_of({kBipush, kRet, kIload}) + u1(kBastore)};
      default:
        return {one_of({0, kDup, kAload0, kAthrow, kReturn})};
    }
  }

  std::string encode(size_t index, const std::vector<size_t>& starts) const {
    using namespace classfile;
    const auto& [bytes, targets] = steps[index];
    if (targets.empty()) return bytes;
    const auto distance = [&](size_t step) { return starts[step] - starts[index]; };
    const uint8_t opcode = bytes[0];
    if (opcode == kGotoW || opcode == kJsrW) return bytes + u4(distance(targets[0]));
    if (targets.size() == 1) return bytes + u2(distance(targets[0]));

    std::string out = bytes;
    while ((starts[index] + out.size()) % 4 != 0) out += '\0';
    out += u4(distance(targets[0]));
    out += opcode == kTableswitch ? u4(-1) + u4(targets.size() - 3) : u4(targets.size() - 1);
    for (size_t key = 1; key < targets.size(); ++key) {
      if (opcode == kLookupswitch) out += u4(key);
      out += u4(distance(targets[key]));
    }
    return out;
  }

  void add_tables(const std::vector<size_t>& starts, CodeParts& code) const {
    std::mt19937 random(seed_);
    std::vector<std::string> lines;
    std::vector<std::string> variables;
    std::vector<std::string> frames;
    size_t frame_base = 0;
    for (size_t index = 0; index < steps.size(); ++index) {
      const size_t start = starts[index];
      const size_t end = starts[index + 1 + random() % (steps.size() - index)];
      const size_t elsewhere = starts[random() % steps.size()];
      if (random() % 20 == 0) code.handlers.push_back(u2(start) + u2(end) + u2(elsewhere) + u2(0));
      if (random() % 4 == 0) lines.push_back(u2(elsewhere) + u2(index));
      if (random() % 10 == 0) variables.push_back(u2(start) + u2(end - start) + u2(1) + u2(1) + u2(index));
      if (random() % 12 == 0) {
        frames.push_back(frame(random() % 5, start - frame_base, elsewhere));
        frame_base = start + 1;
      }
    }
    code.attributes = {builder_.attribute("LineNumberTable", counted(lines)),
                       builder_.attribute("LocalVariableTable", counted(variables)),
                       builder_.attribute("LocalVariableTypeTable", counted(variables)),
                       builder_.attribute("StackMapTable", counted(frames))};
  }

  std::string frame(size_t kind, size_t distance, size_t allocation) const {
    const std::string uninitialized = u1(8) + u2(allocation);
    const std::string object = u1(7) + builder_.class_named("Base");
    switch (kind) {
      case 0:
        return distance < 64 ? u1(distance) : u1(251) + u2(distance);
      case 1:
        return (distance < 64 ? u1(64 + distance) : u1(247) + u2(distance)) + uninitialized;
      case 2:
        return u1(249) + u2(distance);
      case 3:
        return u1(254) + u2(distance) + object + u1(4) + uninitialized;
      default:
        return u1(255) + u2(distance) + counted({u1(6), uninitialized}) + counted({object, uninitialized, u1(1)});
    }
  }

  unsigned seed_;
  ClassBuilder& builder_;
};

}  // namespace heapreel::test
