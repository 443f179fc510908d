// What native code had done before the attach must not make it fail afterwards.

#include "attach/running_jvm.h"
#include "support/skip.h"

namespace heapreel::test {
namespace {

TEST_CASE("an address of libc's that native code took before the attach still reads into a protected array") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  RunningVeteran veteran(jvm);
  veteran.program.converse("keep");
  veteran.program.converse("collect");
  veteran.attach("run.reel", {"--self-check"});
  for (const std::string way : {"import", "variable", "allocation"})
    CHECK(veteran.program.converse("read " + way) == "4 7");
  veteran.finish_unharmed();
  CHECK(all_marks(veteran.scratch / "run.reel").size() == 3);
  CHECK(ask({"verify", veteran.scratch / "run.reel"})["ok"] == true);
}

TEST_CASE("a heap that grows and shrinks through another library's wrapper of mmap is followed") {
  RunningVeteran veteran(default_jvm(), {"-Xms8m"},
                         {"env", "LD_PRELOAD=" HEAPREEL_BUILD_DIR "/tests/libtest_mmap_wrapper.so"});
  veteran.attach("run.reel", {"--self-check"});
  for (const char* step : {"grow", "mark large", "collect", "grow"}) veteran.program.converse(step);
  veteran.finish_unharmed();
  CHECK(ask({"verify", veteran.scratch / "run.reel"})["ok"] == true);
}

TEST_CASE("a JVM that has closed its recorder's descriptor gets no second recorder") {
  RunningVeteran veteran;
  veteran.program.converse("keep");
  veteran.attach("run.reel");
  for (const auto& entry : std::filesystem::directory_iterator("/proc/" + veteran.pid() + "/fd")) {
    if (contains(read_symlink(entry), "heapreel-control"))
      veteran.program.converse("close " + entry.path().filename().string());
  }
  CHECK(contains(veteran.refusal_to_attach(), "has closed the descriptor"));
  veteran.finish_unharmed();
  CHECK(value_at(veteran.scratch / "run.reel", "Veteran.note") == "last");
}

TEST_CASE("while a thread waits in a read into an array, attach refuses and leaves nothing running") {
  RunningVeteran veteran;
  veteran.program.converse("keep");
  veteran.program.converse("block");
  CHECK(contains(veteran.refusal_to_attach(), "writes straight into a Java array"));
  CHECK(contains(refusal({"stop", veteran.pid()}), "is not a JVM that heapreel records"));
  CHECK_FALSE(std::filesystem::exists(veteran.scratch / "refused.reel"));
  CHECK(veteran.program.converse("feed") == "4");
  veteran.attach("run.reel");
  CHECK(veteran.program.converse("read variable") == "4 7");
  veteran.finish_unharmed();
}

TEST_CASE("a thread that blocks SIGSEGV is made safe, or else attach refuses") {
  const bool is_reachable = GENERATE(true, false);
  CAPTURE(is_reachable);
  RunningVeteran veteran;
  veteran.program.converse("keep");
  veteran.program.converse(is_reachable ? "deafen" : "deafen raw");
  CHECK(ask({"doctor", veteran.pid(), "-o", veteran.scratch / "run.reel"})["ok"] == is_reachable);
  if (is_reachable) {
    veteran.attach("run.reel");
  } else {
    CHECK(contains(veteran.refusal_to_attach(), "blocks SIGSEGV and cannot be reached"));
    CHECK_FALSE(veteran.has_library());
  }
  CHECK(veteran.program.converse("write") == "9");
  veteran.finish_unharmed();
}

TEST_CASE("a critical foreign call never starts to fail, whenever its function was looked up", "[slow]") {
  const std::vector<Jvm> jdks = each_jdk();
  if (jdks.empty() || jdks.back().major < 22) return skip("critical foreign calls need JDK 22 or later");
  const int steps_before = GENERATE(0, 1, 2);
  CAPTURE(steps_before);
  const Scratch scratch;
  Process program(quiet_about_agents(
      jdks.back(), {"-Xmx128m", HEAPREEL_SOURCE_DIR "/tests/programs/java/foreign/EarlyLookup.java"}));
  program.converse(steps_before > 0 ? "find" : "wait");
  if (steps_before > 1) CHECK(program.converse("call") == "100");
  const Outcome attached = run(heapreel({"attach", std::to_string(program.pid()), "-o", scratch / "run.reel"}));
  if (steps_before == 0) program.converse("find");
  CHECK(program.converse("call") == "100");

  const std::string hazard = "makes critical foreign calls";
  const Outcome outcome = program.finish();
  CHECK(attached.status == (steps_before > 1 ? 2 : 0));
  CHECK(contains(attached.err, hazard) == (steps_before > 1));
  CHECK(contains(outcome.err, "recording stopped: it " + hazard) == (steps_before == 1));
  if (steps_before == 0) CHECK(all_marks(scratch / "run.reel") == Words{"protected"});
}

TEST_CASE("a JVM whose Java code could block signals past the wrappers is refused") {
  const std::vector<Jvm> jdks = each_jdk();
  if (jdks.empty() || jdks.back().major < 22) return skip("foreign calls need JDK 22 or later");
  const Scratch scratch;
  Process program(jdks.back().java(
      {"-Xmx128m", "-Dfunction=sigprocmask", HEAPREEL_SOURCE_DIR "/tests/programs/java/foreign/EarlyLookup.java"}));
  program.converse("find");
  CHECK(contains(refusal({"attach", std::to_string(program.pid()), "-o", scratch / "run.reel"}),
                 "a function that blocks signals"));
  CHECK(program.finish().status == 0);
}

}  // namespace
}  // namespace heapreel::test
