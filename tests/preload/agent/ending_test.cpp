// However the JVM dies, it dies as it does unrecorded, and the recording says how and holds its last state.

#include <sys/resource.h>

#include <csignal>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

const Words kWithoutCore = {"prlimit", "--core=0"};
constexpr int kAborted = 128 + SIGABRT;
// Of 16 KiB each, in a heap of 32 MiB.
constexpr int kBallastInFullHeap = 1200;

struct DoomedRun {
  Scratch scratch;
  std::string reel = scratch / "run.reel";
  std::string report = scratch / "hs_err";

  Outcome doom(const Jvm& jvm, const Words& flags, const std::string& way, const std::string& interval = "10ms") const {
    return run(kWithoutCore + jvm.record(reel, {"--self-check", "--interval", interval},
                                         Words{"-Xmx32m", "-XX:ErrorFile=" + report} + flags + Words{"Doomed", way}));
  }

  void check_last_state(const std::string& ended, const std::string& cause, bool at_safepoint) const {
    const Json info = ask({"info", reel});
    CHECK(info["ended"] == ended);
    CHECK(info["last_at_safepoint"] == at_safepoint);
    const Json last = ask({"epochs", reel}).back();
    CHECK(last["cause"] == cause);
    CHECK(last["at_safepoint"] == at_safepoint);
    CHECK(ask({"verify", reel})["ok"] == true);
    const Outcome answer = run_expecting(0, heapreel({"get", reel, "Doomed.LAST_WORD"}));
    CHECK(answer.out == "4711\n");
    CHECK(contains(answer.err, "not at a safepoint") != at_safepoint);
    for (const char* command : {"info", "epochs"}) {
      CHECK(contains(run_expecting(0, heapreel({command, reel})).out, "not at a safepoint") != at_safepoint);
    }
  }

  static int reachable_ballast(const std::string& state) {
    const Json row = item_with(ask({"histogram", state}), "class", "Doomed$Ballast");
    return row.is_null() ? 0 : row.at("count").get<int>();
  }
};

TEST_CASE_METHOD(DoomedRun, "a crash in native code leaves hs_err and a last state") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  CHECK(doom(jvm, {}, "segfault").status == kAborted);
  CHECK(contains(read_file(report), "Java_Doomed_segfault"));
  check_last_state("crash", "crash", false);
  CHECK(item_with(ask({"threads", reel}), "name", "main").at("frames").at(0)["method"] == "segfault");
}

TEST_CASE_METHOD(DoomedRun, "every way of dying keeps the exit status that it has unrecorded") {
  struct Death {
    Words flags;
    std::string way;
    std::string ended;
  };
  const Death death =
      GENERATE(Death{{}, "abort", "crash"}, Death{{}, "assertion", "crash"},
               Death{{"-XX:-CreateCoredumpOnCrash"}, "segfault", "crash"},
               Death{{"-XX:+CrashOnOutOfMemoryError"}, "oom-local", "crash"}, Death{{}, "native-exit", "exit"});
  CAPTURE(death.flags, death.way);
  const int status = run(kWithoutCore + default_jvm().java(Words{"-Xmx32m", "-XX:ErrorFile=" + scratch / "plain"} +
                                                           death.flags + Words{"Doomed", death.way}))
                         .status;
  CHECK(status != 0);
  CHECK(doom(default_jvm(), death.flags, death.way).status == status);
  CHECK(fs::exists(report) == fs::exists(scratch / "plain"));
  check_last_state(death.ended, death.ended, false);
  if (death.way == "oom-local") CHECK(reachable_ballast(reel) > kBallastInFullHeap);
}

TEST_CASE_METHOD(DoomedRun, "a crash inside a collection leaves a state that can be read") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  CHECK(doom(jvm, {}, "collection", "0").status == kAborted);
  CHECK_FALSE(contains(read_file(report), "not at safepoint"));
  CHECK(contains(read_file(report), "at safepoint"));
  check_last_state("crash", "crash", false);
  CHECK(ask({"history", reel, "Doomed.LAST_WORD"}).back()["at_safepoint"] == false);
  CHECK(ask({"histogram", reel, "--all"}).size() > 10);
}

TEST_CASE_METHOD(DoomedRun, "a thread that crashes with the recorder's locks held still dies") {
  const Outcome outcome = run(
      kWithoutCore + Words{"env", "LD_PRELOAD=" HEAPREEL_BUILD_DIR "/tests/libtest_crash_in_cut.so"} +
      default_jvm().record(reel, {"--interval", "0"}, {"-Xmx64m", "-XX:ErrorFile=" + report, "Puppet", "mark fatal"}));
  CHECK(outcome.status == kAborted);
  CHECK(outcome.err == "heapreel: gave up waiting for the last state\n");
  CHECK(contains(read_file(report), "libtest_crash_in_cut"));
  CHECK(ask({"info", reel})["ended"] == "crash");
  CHECK(ask({"verify", reel})["epochs"] == 1);
}

TEST_CASE_METHOD(DoomedRun, "after a fatal OutOfMemoryError the last state shows the full heap") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const std::string way = GENERATE("oom-local", "oom-static", "exit");
  CAPTURE(jvm, way);
  const bool exits = way == "exit";
  const Outcome outcome = exits ? doom(jvm, {"-XX:+ExitOnOutOfMemoryError"}, "oom-local") : doom(jvm, {}, way);
  CHECK(outcome.status == (exits ? 3 : 1));
  CHECK(contains(outcome.out + outcome.err, "OutOfMemoryError"));
  CHECK_FALSE(contains(outcome.err, "heapreel"));
  if (!exits) CHECK(outcome.out.empty());
  check_last_state("out-of-memory", "out-of-memory", !exits);
  CHECK(reachable_ballast(reel) > kBallastInFullHeap);
}

TEST_CASE_METHOD(DoomedRun,
                 "OutOfMemoryErrors that the program survives cause few cuts, and the run ends as it exits") {
  const Outcome outcome = doom(default_jvm(), {}, "oom-survived", "0");
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "20\n");
  check_last_state("exit", "exit", true);
  // Start and exit, and errors at spacings that double: a seventh needs a minute.
  const Json info = ask({"info", reel});
  CHECK(info["epochs"] <= 8);
  CHECK(info["out_of_memory_epoch"] == epochs_of_marks(reel)["oom"]);
  CHECK(reachable_ballast(reel + "@mark:oom") > kBallastInFullHeap);
  CHECK(reachable_ballast(reel) == 0);
}

TEST_CASE_METHOD(DoomedRun, "watching for OutOfMemoryError adds nothing to the VM's log, and keeps its settings") {
  const Outcome outcome = doom(default_jvm(), {"-Xlog:gc:stdout:tags", "-Xcheck:jni"}, "oom-local");
  CHECK(contains(outcome.out, "\n[gc] GC(1) "));
  CHECK_FALSE(contains(outcome.out, "Exhausted"));
  CHECK_FALSE(contains(outcome.out, "WARNING"));
}

TEST_CASE_METHOD(DoomedRun, "info tells a killed JVM from a recorder that gave up") {
  Process puppet(default_jvm().record(reel, {"--interval", "0"}, {"-Xmx64m", "Puppet", "used"}));
  puppet.read_line();
  const std::string pid = std::to_string(puppet.pid());
  ask({"mark", pid, "saved"});
  const bool gives_up = GENERATE(false, true);
  if (gives_up) {
    const rlimit limit{4 << 20, 4 << 20};
    REQUIRE(prlimit(puppet.pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
    puppet.converse("grow 8");
    CHECK(contains(refusal({"mark", pid, "too large"}), "File too large"));
    CHECK(contains(refusal({"start", pid}), "stopped for good"));
  }
  kill(puppet.pid(), SIGKILL);
  puppet.finish();
  const Json info = ask({"info", reel});
  CHECK(info["ended"] == (gives_up ? "recording-stopped" : "killed"));
  CHECK(info["ended_reason"] == (gives_up ? Json("cannot write the recording: File too large") : Json()));

  // As in a recording that has no such file, or a damaged one.
  write_file(reel + "/ending", "\x1b[2Jnonsense");
  CHECK(ask({"info", reel})["ended"] == "killed");
}

}  // namespace
}  // namespace heapreel::test
