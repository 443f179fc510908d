// Whatever happens to the recorder or around it, the program behaves as it does unrecorded.

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

struct Rig {
  Scratch scratch;
  std::string reel = scratch / "run.reel";
};

TEST_CASE_METHOD(Rig, "10 ms epochs survive deoptimisation, unloading, virtual threads and racing stores") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Outcome outcome =
      run_expecting(0, jvm.record(reel, {"--interval", "10ms", "--exact", "--self-check"}, {"-Xmx64m", "Turmoil"}));
  // No compare-and-set that the recorder carried out was lost or repeated.
  CHECK(outcome.out == "40002000000 4000000\n");
  CHECK(outcome.err.empty());
  CHECK(ask({"verify", reel})["ok"] == true);
  const std::string log = run_expecting(0, heapreel({"writes", reel, "--frames", "12"})).out;
  CHECK(contains(log, fmt::format("at Turmoil.work(Turmoil.java:{})", line_labelled("Turmoil.java", "count"))));
}

TEST_CASE_METHOD(Rig, "a real crash still writes hs_err, with libjsig on either side or without") {
  const Jvm jvm = default_jvm();
  const std::string own = HEAPREEL_BUILD_DIR "/lib/heapreel/libheapreel.so";
  const std::string libjsig = jvm.home / "lib/libjsig.so";
  const std::string preload = Words{own, own + ":" + libjsig, libjsig + ":" + own}.at(GENERATE(0, 1, 2));
  CAPTURE(preload);
  Process puppet(Words{"env", "LD_PRELOAD=" + preload, "HEAPREEL_OPTIONS=interval=0,self-check,output=" + reel} +
                 jvm.java({"-Xmx64m", "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=" + scratch / "hs_err", "Puppet"}));
  // A second mark returns only once the first is on disk.
  if (preload == own) puppet.converse("handler");
  for (const char* command : {"mark one", "fill 1", "overflow", "mark two", "mark three"}) puppet.converse(command);
  puppet.write_line("crash");
  CHECK(puppet.finish().status != 0);
  CHECK(contains(read_file(scratch / "hs_err"), "SIGSEGV"));
  CHECK(ask({"verify", reel})["ok"] == true);
  CHECK(ask({"info", reel})["complete"] == false);
  CHECK(ask({"epochs", reel}).at(2)["first_touches"] >= 16);
}

// The recorder's child, if one is alive. It belongs to whichever of the JVM's threads forked it.
int snapshot_child_of(int pid) {
  for (const auto& task : fs::directory_iterator(fmt::format("/proc/{}/task", pid))) {
    int child = 0;
    if (std::ifstream(task.path() / "children") >> child) return child;
  }
  return 0;
}

TEST_CASE_METHOD(Rig, "the pages and the log of a killed child go into the next epoch") {
  Process puppet(default_jvm().record(reel, {"--interval", "0", "--self-check"}, {"-Xmx64m", "Puppet"}));
  for (const char* command : {"shrink", "mark first", "mark settled"}) puppet.converse(command);
  const std::string hex = puppet.converse("fill 1");
  const std::string address = puppet.converse("where");
  // A reader of nothing but whole epochs is the handshake for the last child being done with the file.
  while (ask({"info", reel})["epochs"] != 3) {
  }

  // The next child blocks as it opens a FIFO in the data file's place.
  fs::rename(reel + "/data.0", scratch / "data");
  run_expecting(0, {"mkfifo", reel + "/data.0"});
  puppet.converse("mark lost");
  const int child = snapshot_child_of(puppet.pid());
  REQUIRE(child != 0);
  kill(child, SIGKILL);
  fs::rename(scratch / "data", reel + "/data.0");
  puppet.converse("mark next");

  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "heapreel: the state at mark 'lost' was lost\n");
  CHECK(ask({"verify", reel})["ok"] == true);
  const Json epoch = ask({"epochs", reel}).at(3);
  CHECK(epoch["marks"] == Json{"next"});
  CHECK(epoch["lost_cuts"] == 1);
  CHECK(ask({"read", reel + "@3", address, "512"})["hex"] == hex.substr(0, 1024));
  CHECK(ask({"writes", reel, "--epoch", "3"}).size() == epoch["first_touches"]);
  CHECK(epoch["first_touches"] >= 16);
}

TEST_CASE_METHOD(Rig, "when the recording cannot grow, the program gets one line and carries on") {
  Process puppet(default_jvm().record(reel, {"--interval", "0", "--self-check"}, {"-Xmx64m", "Puppet"}));
  puppet.converse("mark fits");
  const rlimit limit{4 << 20, 4 << 20};
  REQUIRE(prlimit(puppet.pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  for (const char* command : {"grow 8", "mark too large", "mark after", "fill 1", "grow 8"}) puppet.converse(command);
  CHECK(puppet.converse("shrink") == "shrunk");

  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "heapreel: recording stopped: cannot write the recording: File too large\n");
  CHECK(ask({"verify", reel})["epochs"] == 2);
}

}  // namespace
}  // namespace heapreel::test
