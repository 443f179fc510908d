#pragma once

#include <random>
#include <string>
#include <vector>

namespace heapreel::test {

// The source of `Chain`, whose methods m0, m1 and so on call each other from among random scopes, loops and handlers.
// Each variable's value is also put in an array, which keeps none of them alive, and printed at the end as JSON.
//
//   java Chain ROUNDS [trap|virtual]
//
// The last round cuts the mark "here" from a call that every round makes. With "trap" it does so from a branch that no
// earlier one took. With "virtual" it parks a virtual thread there, and cuts "here", "moved" and "later" from outside.
class RandomChain {
 public:
  static constexpr int kMethods = 10;

  explicit RandomChain(uint64_t seed) : random_(seed) {}

  std::string source() {
    std::string methods;
    std::vector<Variable> parameters;
    for (int index = 0; index < kMethods; ++index) methods += method(index, parameters);
    return R"(
      import java.util.concurrent.locks.LockSupport;
      public class Chain {
        static final class Cell { final int held; Cell(int held) { this.held = held; } }
        static final long[] BITS = new long[1000];
        static final String[] WORDS = {null, "one", "two", "three"};
        static final Chain SELF = new Chain();
        static long round, sink;
        static boolean isLast, traps;
        static volatile boolean isDone;
        static Thread parked;
        static int pick(int id) { long mixed = (round + id) * 0x9E3779B97F4A7C15L; return id % 7 == 0 ? 0 : (int) (mixed >> 33); }
        static void pause() {
          if (!isLast) return;
          if (parked == null) heapreel.Reel.mark("here");
          while (parked != null && !isDone) LockSupport.park();
        }
        static void run(int rounds) {
          for (int left = rounds; left > 0; left--) { round = left; isLast = left == 1; m0(); }
        }
        public static void main(String[] arguments) throws Exception {
          int rounds = Integer.parseInt(arguments[0]);
          traps = arguments[1].equals("trap");
          if (arguments[1].equals("virtual")) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            Runnable work = () -> run(rounds);
            parked = (Thread) Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class).invoke(builder, work);
            parked.setName("walker");
            parked.start();
            while (parked.getState() != Thread.State.WAITING) Thread.yield();
            heapreel.Reel.mark("here");
            System.gc();
            heapreel.Reel.mark("moved");
            heapreel.Reel.mark("later");
            isDone = true;
            LockSupport.unpark(parked);
            parked.join();
          } else {
            run(rounds);
          }
          System.out.println("{" + )" +
           printout_ + "\"\\\"\\\":0}\");\n}\n" + methods + "}\n";
  }

 private:
  struct Kind {
    const char* type;
    const char* made;     // From the int #.
    const char* used;     // As a long, from the variable #.
    const char* printed;  // As JSON.
  };

  struct Variable {
    const Kind* kind;
    int id;
    std::string name() const { return "v" + std::to_string(id); }
  };

  static std::string filled(std::string text, const std::string& filling) {
    for (size_t at = text.find('#'); at != std::string::npos; at = text.find('#')) text.replace(at, 1, filling);
    return text;
  }

  int below(int limit) { return static_cast<int>(random_() % limit); }

  Variable declare() {
    static constexpr Kind kKinds[] = {
        {"int", "#", "#", "#"},
        {"long", "# * 1000003L", "#", "# * 1000003L"},
        {"double", "# / 64.0", "(long) #", "# / 64.0"},
        {"float", "# % 4096 / 8f", "(long) #", "# % 4096 / 8f"},
        {"boolean", "(# & 1) != 0", "(# ? 1 : 0)", "((# & 1) != 0)"},
        {"byte", "(byte) #", "#", "(byte) #"},
        {"short", "(short) #", "#", "(short) #"},
        {"char", "(char) ('a' + (# & 15))", "#", R"x("\"" + (char) ('a' + (# & 15)) + "\"")x"},
        {"String", "WORDS[# & 3]", "(# == null ? 0 : 1)", R"x(((# & 3) == 0 ? "null" : "\"" + WORDS[# & 3] + "\""))x"},
        {"Cell", "new Cell(#)", "#.held", "#"}};
    const Variable variable{&kKinds[below(std::size(kKinds))], ++ids_};
    printout_ += R"("\")" + variable.name() + R"(\":" + )" +
                 filled(variable.kind->printed, "(int) BITS[" + std::to_string(ids_) + "]") + " + \",\" +\n";
    return variable;
  }

  // Some are constants, which compiled code keeps in no slot.
  std::string fresh_value(const Variable& variable) {
    const std::string number = below(6) == 0 ? std::to_string(below(100)) : "pick(" + std::to_string(below(1000)) + ")";
    return filled(variable.kind->made, "((int) (BITS[" + std::to_string(variable.id) + "] = " + number + "))");
  }

  std::string some_variables(std::vector<Variable>& in_scope, int count) {
    std::string code;
    for (; count > 0; --count) {
      const Variable variable = in_scope.emplace_back(declare());
      code += std::string(variable.kind->type) + " " + variable.name() + " = " + fresh_value(variable) + ";\n";
    }
    return code;
  }

  std::string some_uses(const std::vector<Variable>& in_scope) {
    std::string code;
    for (const Variable& variable : in_scope) {
      if (below(3) == 0) code += "sink += " + filled(variable.kind->used, variable.name()) + ";\n";
    }
    return code;
  }

  std::string block(std::vector<Variable> in_scope, int levels, const std::string& call) {
    std::string code;
    if (below(2) == 0) {
      std::vector<Variable> gone;
      code += "{" + some_variables(gone, 2);
      code += some_uses(gone) + "}\n";
    }
    code += some_variables(in_scope, below(3));
    if (!in_scope.empty() && below(2) == 0) {
      const Variable& changed = in_scope[below(static_cast<int>(in_scope.size()))];
      code += "if (round % 3 == 1) " + changed.name() + " = " + fresh_value(changed) + ";\n";
    }
    static constexpr const char* kWrappers[] = {
        "{#}", "try {#} catch (IllegalStateException caught) { sink++; }", "do {#} while (round < 0);",
        "switch ((int) round >>> 30) { case 1: case 2: sink++; break; default: {#} }"};
    const char* const wrapper = kWrappers[below(std::size(kWrappers))];
    code += levels == 0 ? call : filled(wrapper, block(in_scope, levels - 1, call));
    return code + some_uses(in_scope);
  }

  // Replaces `parameters` with those of the next.
  std::string method(int index, std::vector<Variable>& parameters) {
    std::string head;
    for (const Variable& each : parameters)
      head += (head.empty() ? "" : ", ") + (each.kind->type + (" " + each.name()));
    const std::vector<Variable> own = std::exchange(parameters, {});
    std::string call = "if (traps && isLast) { sink++; pause(); } else pause();\n";
    if (index + 1 < kMethods) {
      std::string arguments;
      for (int count = below(5); count > 0; --count)
        arguments += (arguments.empty() ? "" : ", ") + fresh_value(parameters.emplace_back(declare()));
      call = "SELF.m" + std::to_string(index + 1) + "(" + arguments + ");\n";
    }
    std::vector<Variable> in_scope = own;
    // One has more slots than the recorder analyses at a time.
    const std::string many = some_variables(in_scope, index == 1 ? 60 : 0);
    return std::string(index % 3 == 0 ? "static " : "") + "void m" + std::to_string(index) + "(" + head + ") {\n" +
           many + block(in_scope, below(3), call) + "}\n";
  }

  std::mt19937_64 random_;
  int ids_ = 0;
  std::string printout_;
};

}  // namespace heapreel::test
