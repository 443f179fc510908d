// Whatever happens to the recorder or around it, the program behaves as it does unrecorded.

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "support/answers.h"
#include "support/catch.h"
#include "support/jvm.h"
#include "support/skip.h"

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
  const std::string libjsig = jvm.home / "lib/libjsig.so";
  const std::string preload = Words{kLibrary, kLibrary + ":" + libjsig, libjsig + ":" + kLibrary}.at(GENERATE(0, 1, 2));
  CAPTURE(preload);
  Process puppet(Words{"env", "LD_PRELOAD=" + preload, "HEAPREEL_OPTIONS=interval=0,self-check,output=" + reel} +
                 jvm.java({"-Xmx64m", "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=" + scratch / "hs_err", "Puppet"}));
  // A second mark returns only once the first is on disk.
  if (preload == kLibrary) puppet.converse("handler");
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

// Makes the next child block, as it opens a FIFO in the data file's place.
class Stall {
 public:
  Stall(Process& puppet, const Rig& rig, int epochs_so_far) : rig_(rig) {
    // A reader of nothing but whole epochs is the handshake for the last child being done with the file.
    while (ask({"info", rig.reel})["epochs"] != epochs_so_far) {
    }
    fs::rename(rig.reel + "/data.0", rig.scratch / "data");
    run_expecting(0, {"mkfifo", rig.reel + "/data.0"});
    puppet.converse("mark lost");
    child_ = snapshot_child_of(puppet.pid());
  }
  Stall(const Stall&) = delete;
  ~Stall() {
    if (is_alive()) kill(child_, SIGKILL);
    std::error_code ignored;
    fs::rename(rig_.scratch / "data", rig_.reel + "/data.0", ignored);
  }

  bool is_alive() const { return child_ != 0 && fs::exists(fmt::format("/proc/{}/cwd", child_)); }

 private:
  const Rig& rig_;
  int child_ = 0;
};

TEST_CASE_METHOD(Rig, "the pages and the log of a killed or stuck child go into the next epoch") {
  const bool is_killed = GENERATE(true, false);
  CAPTURE(is_killed);
  Process puppet(Words{"env", "LD_PRELOAD=" HEAPREEL_BUILD_DIR "/tests/libtest_hurry.so"} +
                     default_jvm().record(reel, {"--interval", "0", "--self-check"}, {"-Xmx64m", "Puppet"}),
                 scratch.path());
  for (const char* command : {"shrink", "mark first", "mark settled"}) puppet.converse(command);
  const std::string hex = puppet.converse("fill 1");
  const std::string address = puppet.converse("where");
  if (is_killed) {
    REQUIRE(Stall(puppet, *this, 3).is_alive());
  } else {
    while (snapshot_child_of(puppet.pid()) != 0) std::this_thread::yield();
    write_file(scratch / "hurry", "");
    const Stall stall(puppet, *this, 3);
    while (stall.is_alive()) std::this_thread::yield();
    fs::remove(scratch / "hurry");
  }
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

TEST_CASE_METHOD(Rig, "a slow child keeps no connection open and no port taken") {
  const Words housemate = {"-Xmx64m", "Housemate"};
  Process first(default_jvm().record(reel, {"--interval", "0"}, housemate));
  const std::string port = first.converse("listen 0");
  const Stall stall(first, *this, 1);
  CHECK(first.converse("hang-up") == "closed");
  kill(first.pid(), SIGKILL);
  CHECK(first.finish().status == 128 + SIGKILL);
  CHECK(Process(default_jvm().java(housemate)).converse("listen " + port) == port);
  CHECK(stall.is_alive());
}

TEST_CASE_METHOD(Rig, "a program that waits for any child, or ignores them, never meets the recorder's") {
  const bool ignores = GENERATE(false, true);
  CAPTURE(ignores);
  Process program(default_jvm().record(reel, {"--interval", "0", "--self-check"}, {"-Xmx64m", "Housemate"}));
  program.converse(ignores ? "sigchld ignore" : "sigchld count");
  for (const char* command : {"mark one", "mark two"}) program.converse(command);
  CHECK(program.converse("signals") == "0");
  {
    const Stall stall(program, *this, 3);
    CHECK(program.converse("reap") == (ignores ? "0" : "7"));
    CHECK(stall.is_alive());
  }
  program.converse("mark three");
  // A zombie would stay on this list.
  while (snapshot_child_of(program.pid()) != 0) std::this_thread::yield();
  const Outcome outcome = program.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "heapreel: the state at mark 'lost' was lost\n");
  CHECK(ask({"verify", reel})["epochs"] == 5);
  CHECK(ask({"info", reel})["complete"] == true);
}

TEST_CASE_METHOD(Rig, "no child waits for a lock of jemalloc's or the loader's", "[slow]") {
  const std::string jemalloc = "/usr/lib/x86_64-linux-gnu/libjemalloc.so.2";
  if (!fs::exists(jemalloc)) return skip("jemalloc is not installed");
  const bool is_first = GENERATE(true, false);
  const int marks = is_first ? 1000 : 100;
  Process program(Words{"env", "LD_PRELOAD=" + (is_first ? kLibrary + ":" + jemalloc : jemalloc + ":" + kLibrary),
                        "HEAPREEL_OPTIONS=interval=1ms,self-check,output=" + reel} +
                  default_jvm().java({"-Xmx32m", "Housemate"}));
  program.converse("shrink");
  program.converse(fmt::format("mark-under-locks {}", marks));
  CHECK(contains(read_file(fmt::format("/proc/{}/maps", program.pid())), "libjemalloc"));
  const Outcome outcome = program.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  int lost_cuts = 0;
  for (const Json& epoch : ask({"epochs", reel})) lost_cuts += epoch["lost_cuts"].get<int>();
  CHECK(lost_cuts == 0);
  CHECK(ask({"verify", reel})["epochs"] > marks);
}

TEST_CASE_METHOD(Rig, "writing every second page of 512 MiB leaves mappings for 200 threads") {
  const bool exact = GENERATE(false, true);
  CAPTURE(exact);
  // With so long an interval the time budget never runs out, and only the count of mappings can coarsen.
  Process program(
      default_jvm().record(reel, {"--interval", "24h", exact ? "--exact" : "--self-check"}, {"-Xmx700m", "Housemate"}));
  program.converse("scatter");
  const std::string maps = read_file(fmt::format("/proc/{}/maps", program.pid()));
  const int limit = std::stoi(read_file("/proc/sys/vm/max_map_count"));
  CHECK(std::count(maps.begin(), maps.end(), '\n') <= limit / 2);
  CHECK(program.converse("threads 200") == "200");
  program.converse("mark scattered");
  const Outcome outcome = program.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());

  CHECK(ask({"verify", reel})["ok"] == true);
  const Json epoch = ask({"epochs", reel}).at(2);
  CHECK(epoch["stored_pages"] >= 65'535);
  if (exact) CHECK(epoch["first_touches"] >= 65'535);
  if (limit > 2 * 65'536) return skip("vm.max_map_count is too high to be reached");
  CHECK(epoch["coarsened"] == !exact);
}

TEST_CASE_METHOD(Rig, "the kernel can read a page at any moment while a watch takes it and lets it go") {
  const Outcome outcome = run_expecting(
      0, default_jvm().record(reel, {"--watch", "WatchedPages.current[0]"}, {"-Xmx64m", "WatchedPages", "reads"}));
  CHECK(outcome.out == "failed reads: 0\n");
  CHECK(is_quiet_but_for_heat(outcome.err));
}

TEST_CASE_METHOD(Rig, "a watch that crosses 6,000 pages leaves few mappings behind, and loses no neighbour's store") {
  Process program(default_jvm().record(reel, {"--interval", "0", "--self-check", "--watch", "WatchedPages.current[0]"},
                                       {"-Xmx128m", "WatchedPages", "many"}));
  CHECK(program.read_line() == "wrong cells: 0");
  // Each of the first 1,024 pages costs two.
  CHECK(std::stoi(program.read_line()) < 3000);
  const Outcome outcome = program.finish();
  CHECK(outcome.status == 0);
  CHECK(is_quiet_but_for_heat(outcome.err));
  CHECK(ask({"verify", reel})["ok"] == true);
}

// Runs a command with a file system of its own on `folder`. Empty if this machine allows no such thing.
Words on_own_volume(const std::string& folder, const std::string& options) {
  const Words prefix = {"unshare", "-Urm", "sh", "-c", "mount -t tmpfs -o " + options + R"( none "$0" && exec "$@")",
                        folder};
  return run(prefix + Words{"true"}).status == 0 ? prefix : Words{};
}

bool is_writable(int pid, uint64_t address) {
  std::istringstream maps(read_file(fmt::format("/proc/{}/maps", pid)));
  for (std::string line; std::getline(maps, line);) {
    if (std::stoull(line.substr(line.find('-') + 1), nullptr, 16) > address) return contains(line, " rw-p ");
  }
  return false;
}

TEST_CASE_METHOD(Rig, "when the volume fills in the middle of an epoch, the heap is opened and earlier epochs read") {
  const Words volume = on_own_volume(scratch.path(), "size=4m");
  if (volume.empty()) return skip("no user and mount namespaces");
  Process puppet(volume + default_jvm().record(reel, {"--interval", "0", "--self-check"}, {"-Xmx64m", "Puppet"}));
  for (const char* command : {"shrink", "mark fits"}) puppet.converse(command);
  CHECK_FALSE(is_writable(puppet.pid(), std::stoull(puppet.converse("where")) + 8192));
  for (const char* command : {"grow 8", "mark too large", "mark after"}) puppet.converse(command);
  CHECK(is_writable(puppet.pid(), std::stoull(puppet.converse("where")) + 8192));
  CHECK(ask({"verify", fmt::format("/proc/{}/root{}", puppet.pid(), reel)})["epochs"] == 2);
  CHECK(puppet.converse("shrink") == "shrunk");

  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "heapreel: recording stopped: cannot write the recording: No space left on device\n");
}

TEST_CASE_METHOD(Rig, "on a read-only volume the program gets one line and runs") {
  const Words volume = on_own_volume(scratch.path(), "ro");
  if (volume.empty()) return skip("no user and mount namespaces");
  const Outcome outcome = run_expecting(
      0, volume + Words{"env", "-u", "HOME", "LD_PRELOAD=" + kLibrary, "HEAPREEL_OPTIONS=output=" + reel} +
             default_jvm().java({"-Xmx32m", "Puppet", "mark here", "shrink"}));
  CHECK(outcome.out == "marked\nshrunk\n");
  CHECK(outcome.err == "heapreel: not recording: cannot create " + reel + ": Read-only file system\n");
}

}  // namespace
}  // namespace heapreel::test
