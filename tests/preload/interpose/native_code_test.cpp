// Native code does to a protected array what it does to any memory: hands it to the kernel, or writes it with signals
// blocked.

#include <fmt/format.h>

#include <sstream>

#include "attach/running_jvm.h"
#include "support/catch.h"
#include "support/jvm.h"
#include "support/skip.h"

namespace heapreel::test {
namespace {

struct Played {
  int result = 0;  // Minus errno, for a failure.
  std::string left;

  bool operator==(const Played&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Played& played) {
    return out << played.result << " " << played.left;
  }
};

using Plays = std::map<std::string, Played>;

struct ScenarioRig {
  Scratch scratch;
  std::string reel = scratch / "run.reel";
  std::string address;

  Plays play(const Words& environment, const Jvm& jvm, const Words& scenarios) {
    const Outcome outcome = run_expecting(
        0, Words{"env"} + environment + jvm.java(Words{"-Xms96m", "-Xmx96m", "-Xmn48m", "Scenarios"} + scenarios),
        scratch.path());
    return plays_of(outcome);
  }

  // `moment` is as in Scenarios.java.
  Plays play_attached(const Words& environment, const Jvm& jvm, const std::string& moment, const Words& scenarios) {
    const Words flags = {"-Xms96m", "-Xmx96m", "-Xmn48m", "-Dattach=" + moment, "Scenarios"};
    Process program(Words{"env"} + environment + quiet_about_agents(jvm, flags + scenarios), scratch.path());
    REQUIRE(program.read_line() == "waiting");
    ask({"attach", std::to_string(program.pid()), "-o", reel, "--interval", "0", "--self-check"});
    program.write_line("");
    const Outcome outcome = program.finish();
    CHECK(outcome.status == 0);
    return plays_of(outcome);
  }

  Plays plays_of(const Outcome& outcome) {
    CHECK(outcome.err.empty());
    std::istringstream lines(outcome.out);
    lines >> address;
    Plays plays;
    for (std::string name; lines >> name;) lines >> plays[name].result >> plays[name].left;
    return plays;
  }

  Words recorder(const std::string& preload = kLibrary, const std::string& more_options = "") const {
    return {"LD_PRELOAD=" + preload, "HEAPREEL_OPTIONS=interval=0,self-check,output=" + reel + more_options};
  }

  void check_same(const Plays& recorded, const Plays& plain) const {
    REQUIRE(recorded.size() == plain.size());
    for (const auto& [name, played] : plain) {
      CAPTURE(name);
      CHECK(recorded.at(name) == played);
    }
    CHECK(ask({"verify", reel})["ok"] == true);
  }
};

void check_all_wrote(const Plays& plays, size_t at_least) {
  CHECK(plays.size() >= at_least);
  for (const auto& [name, played] : plays) {
    CAPTURE(name);
    CHECK(played.result >= 0);
    CHECK(played.left != "untouched");
  }
}

TEST_CASE_METHOD(ScenarioRig, "libc's calls write to a protected array as they do unrecorded") {
  const Plays plain = play({}, default_jvm(), {"kernel"});
  check_all_wrote(plain, 150);
  check_same(play(recorder(), default_jvm(), {"kernel"}), plain);
}

TEST_CASE_METHOD(ScenarioRig, "libc's calls that fail unrecorded fail in the same way") {
  const Plays plain = play({}, default_jvm(), {"refused", "optional"});
  CHECK(plain.at("readv/wild").result == -EFAULT);
  for (const char* name : {"getxattr", "process_vm_readv"}) {
    if (plain.at(name).result < 0) skip(std::string(name) + " does not work here");
  }
  check_same(play(recorder(), default_jvm(), {"refused", "optional"}), plain);
}

TEST_CASE_METHOD(ScenarioRig, "a read that blocks across a cut is whole, logged, and in the next state") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  CHECK(play(recorder(), jvm, {"across-a-cut"}).at("across-a-cut").result == 500'000);
  std::string sent;
  for (int index = 0; index < 500'000; ++index) sent += fmt::format("{:02x}", index % 251);
  const bool is_whole = ask({"read", reel + "@last", address, "500001"})["hex"] == sent + "55";
  CHECK(is_whole);
  CHECK(ask({"read", reel + "@mark:armed", address, "2"})["hex"] == "5555");
  CHECK(ask({"verify", reel})["ok"] == true);

  const uint64_t inside = std::stoull(address) + 100'000;
  const std::string log = run_expecting(0, heapreel({"writes", reel, "--epoch", "last", "--frames", "30", "--address",
                                                     fmt::format("{}..{}", inside, inside + 8192)}))
                              .out;
  CHECK(contains(log, "Java_Scenarios_play"));
  CHECK(contains(log, "Scenarios.main"));
}

TEST_CASE_METHOD(ScenarioRig,
                 "a cancelled read unwinds and leaves no memory behind, and a syscall instruction gets EFAULT") {
  const Plays plays = play(recorder(), default_jvm(), {"cancelled", "instruction"});
  CHECK(plays.at("cancelled").result == 100);
  // Which also shows that the scenarios' arrays are protected.
  CHECK(plays.at("instruction") == Played{-EFAULT, "untouched"});
}

TEST_CASE_METHOD(ScenarioRig, "a critical foreign call reads into a heap segment") {
  const std::vector<Jvm> jdks = each_jdk();
  if (jdks.empty() || jdks.back().major < 22) return skip("critical foreign calls need JDK 22 or later");
  Process program(
      jdks.back().record(reel, {"--interval", "0", "--self-check"},
                         {"-Xmx128m", HEAPREEL_SOURCE_DIR "/tests/programs/java/foreign/CriticalRead.java"}));
  CHECK(program.converse("straight to the heap") == "straight to the heap");
  const Outcome outcome = program.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK(ask({"verify", reel})["ok"] == true);
  CHECK(contains(run_expecting(0, heapreel({"writes", reel, "--epoch", "mark:after"})).out, "libheapreel.so"));
}

TEST_CASE_METHOD(ScenarioRig, "native code that blocks or takes over SIGSEGV writes to a protected array") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Plays plain = play({}, jvm, {"signals", "sigaction/from-libc", "syscall/takeover"});
  check_all_wrote(plain, 29);
  CHECK(plain.at("pthread_create").result == 10);
  // The JVM also inherits a blocked SIGSEGV from its parent.
  check_same(
      play(Words{"--block-signal=SEGV"} + recorder(), jvm, {"signals", "sigaction/from-libc", "syscall/takeover"}),
      plain);
}

TEST_CASE_METHOD(ScenarioRig, "so it does with libjsig on either side") {
  const Jvm jvm = default_jvm();
  const std::string libjsig = jvm.home / "lib/libjsig.so";
  const std::string preload = GENERATE(false, true) ? kLibrary + ":" + libjsig : libjsig + ":" + kLibrary;
  CAPTURE(preload);
  const Plays plays = play(recorder(preload), jvm, {"signals"});
  check_all_wrote(plays, 27);
  CHECK(plays.at("pthread_sigmask").result == 10);
  CHECK(plays.at("signal").result == 1);
  CHECK(ask({"verify", reel})["ok"] == true);
}

TEST_CASE_METHOD(ScenarioRig,
                 "a fault needs no more stack than the kernel's frame, and the program's handler no more") {
  const std::string watch = GENERATE("", ",watch=Scenarios.ARRAY[100000]");
  CAPTURE(watch);
  const Plays plain = play({}, default_jvm(), {"stacks"});
  check_all_wrote(plain, 4);
  CHECK(plain.at("mask-in-own-handler").result == 10);
  check_same(play(recorder(kLibrary, watch), default_jvm(), {"stacks"}), plain);
}

TEST_CASE_METHOD(ScenarioRig, "native code is unharmed by nested signals, a fork during a cut, or gVisor's faults") {
  const std::string scenario = GENERATE("under-signals", "fork-during-cuts", "mislabelled-faults");
  CAPTURE(scenario);
  const Plays plain = play({}, default_jvm(), {scenario});
  CHECK(plain.at(scenario).result == 0);
  // A JVM that is stuck at the gate would not heed SIGTERM.
  check_same(play(Words{"timeout", "--signal=KILL", "300", "env"} + recorder(), default_jvm(), {scenario}), plain);
}

TEST_CASE_METHOD(ScenarioRig, "a thread whose mask is older than the JVM writes safely") {
  const std::string libjvm = HEAPREEL_BUILD_JDK "/lib/server/libjvm.so";
  const std::string mode = GENERATE("early", "late", "waiting");
  const bool is_linked = GENERATE(false, true);
  CAPTURE(mode, is_linked);
  // To the recorder, a preloaded JVM is one that the host was linked to.
  const Outcome outcome = run_expecting(0, Words{"env"} + recorder(is_linked ? kLibrary + ":" + libjvm : kLibrary) +
                                               Words{HEAPREEL_BUILD_DIR "/tests/test_deaf_host", libjvm,
                                                     HEAPREEL_BUILD_DIR "/share/heapreel/heapreel.jar", mode});
  CHECK(outcome.out == "blocked: 1\n");
  CHECK(outcome.err.empty());
  CHECK(ask({"verify", reel})["ok"] == true);
}

TEST_CASE_METHOD(ScenarioRig, "after an attach, libraries that were loaded before it and after it are as safe",
                 "[slow]") {
  const std::string moment = GENERATE("before", "after");
  CAPTURE(moment);
  const Words scenarios = {"kernel", "signals", "sigaction/from-libc", "syscall/takeover"};
  const Plays plain = play({}, default_jvm(), scenarios);
  Plays attached = play_attached({}, default_jvm(), moment, Words{"instruction"} + scenarios);
  CHECK(attached.extract("instruction").mapped() == Played{-EFAULT, "untouched"});
  check_same(attached, plain);
}

TEST_CASE_METHOD(ScenarioRig, "so they are in a JVM that has libjsig") {
  const Jvm jvm = default_jvm();
  const Plays plays =
      play_attached({"LD_PRELOAD=" + (jvm.home / "lib/libjsig.so").string()}, jvm, "after", {"signals"});
  check_all_wrote(plays, 27);
  CHECK(plays.at("signal").result == 1);
  CHECK(ask({"verify", reel})["ok"] == true);
}

TEST_CASE("a process with no JVM keeps SIGSEGV blocked") {
  const Words command = {"env", "--block-signal=SEGV", "grep", "SigBlk", "/proc/self/status"};
  CHECK(run_expecting(0, Words{"env", "LD_PRELOAD=" + kLibrary} + command).out == "SigBlk:\t0000000000000400\n");
}

}  // namespace
}  // namespace heapreel::test
