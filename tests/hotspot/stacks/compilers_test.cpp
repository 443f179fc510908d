// Frames of each compiler, and the threads that have them.

#include "hotspot/core_vm.h"
#include "support/answers.h"
#include "support/skip.h"

namespace heapreel::test {
namespace {

using Compiler = hotspot::Blob::Compiler;

void check_deoptimised_frames(const Jvm& jvm, const Words& flags, Compiler compiler) {
  CAPTURE(jvm, flags);
  const Scratch scratch;
  Process program(dumpable(jvm.java(
      kSmallJvm + flags +
      Words{"-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Overtaken::outer",
            "-XX:CompileCommand=compileonly,Overtaken::inner", "-XX:CompileCommand=compileonly,Overtaken$Step::size",
            "-XX:CompileCommand=dontinline,Overtaken::pause", "Overtaken"})));
  REQUIRE(program.read_line() == "waiting");
  const std::string core = gcore(program, scratch / "core");

  const Json frames = item_with(ask({"threads", core}), "name", "main").at("frames");
  CAPTURE(frames);
  for (const std::string method : {"inner", "outer", "main"}) {
    CHECK(item_with(frames, "method", method)["line"] == line_labelled("Overtaken.java", method));
  }

  const CoreVm dumped(core);
  std::set<Compiler> compilers;
  dumped.vm.threads.for_each([&](Address thread) {
    dumped.vm.stacks.walk(thread, nullptr, [&](const hotspot::JavaFrame& frame) {
      compilers.insert(frame.blob.compiler);
      return true;
    });
  });
  CHECK(compilers == std::set{Compiler::kNone, compiler});
}

TEST_CASE("a deoptimised frame has its lines and its compiler, under C1 and C2", "[slow]") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  check_deoptimised_frames(jvm, {"-XX:TieredStopAtLevel=1"}, Compiler::kC1);
  check_deoptimised_frames(jvm, {"-XX:-TieredCompilation"}, Compiler::kC2);
}

TEST_CASE("a deoptimised frame has its lines and its compiler, under Graal", "[slow]") {
  for (const Jvm& jvm : each_jdk()) {
    if (jvm.major != 11 || !contains(run({jvm.tool("java"), "--list-modules"}).out, "jdk.internal.vm.compiler@"))
      continue;
    return check_deoptimised_frames(
        jvm, {"-XX:+UnlockExperimentalVMOptions", "-XX:+UseJVMCICompiler", "-XX:-TieredCompilation", "-Xmx128m"},
        Compiler::kOther);
  }
  skip("the Graal JIT comes with JDK 11");
}

TEST_CASE("a Java thread is known by its place in the VM's list, whatever its type") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  Process program(dumpable(jvm.java(kSmallJvm + Words{"Overtaken"})));
  REQUIRE(program.read_line() == "waiting");
  const CoreVm dumped(gcore(program, scratch / "core"));
  std::set<Address> listed;
  std::set<Address> types;
  dumped.vm.threads.for_each([&](Address thread) {
    CHECK(dumped.vm.threads.is_java_thread(thread));
    listed.insert(thread);
    types.insert(dumped.core->pointer(thread));
  });
  CHECK(types.size() >= 3);

  // Each of the VM's threads has a thread-local pointer to its own structure, which gives that thread's id.
  size_t others = 0;
  for (const memory::CoreThread& each : dumped.core->file().threads()) {
    const Address base(each.registers.fs_base);
    for (Address slot = base - kPageSize; slot < base; slot += kWordSize) {
      const Address thread = dumped.core->pointer(slot);
      if (!thread || dumped.vm.threads.kernel_id(thread) != each.id || listed.contains(thread)) continue;
      ++others;
      CHECK_FALSE(dumped.vm.threads.is_java_thread(thread));
    }
  }
  CHECK(others > 0);
}

}  // namespace
}  // namespace heapreel::test
