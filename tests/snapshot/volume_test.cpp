// Volumes that are full, that hang, or that other hosts share.

#include <fmt/format.h>

#include "format/files.h"
#include "support/answers.h"
#include "support/mishaps.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

// Runs `script` in a volume of 16 MiB, with a command that records there as its arguments.
Outcome run_on_small_volume(const Scratch& folder, const std::string& script, const Words& program) {
  return run(Words{"unshare", "-Urm", "sh", "-c", R"(mount -t tmpfs -o size=16m none "$0" && cd "$0" && )" + script,
                   folder.path()} +
             default_jvm().record("run.reel", {"--interval", "0"}, Words{"-Xmx64m", "Puppet"} + program));
}

TEST_CASE_METHOD(Mishaps, "a start on a full volume leaves nothing that blocks the next") {
  if (!machine_can("make a mount namespace", {"unshare", "-Urm", "true"})) return;
  // Room for nothing, for the header, and for all but the first state.
  const int free_kibibytes = GENERATE(0, 4, 16);
  CAPTURE(free_kibibytes);
  const Outcome outcome = run_on_small_volume(
      scratch,
      fmt::format(R"(head -c {}k /dev/zero >fill && "$@" && rm fill && "$@" && "$1" info run.reel --json)",
                  (16 << 10) - free_kibibytes),
      {});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.err.ends_with("No space left on device\n"));
  CHECK(std::count(outcome.err.begin(), outcome.err.end(), '\n') == 1);
  CHECK(Json::parse(outcome.out)["complete"] == true);
}

TEST_CASE_METHOD(Mishaps, "an empty header is recorded over, unless other files lie beside it") {
  fs::create_directory(reel);
  write_file(reel + "/header", "");
  write_file(reel + "/index", "precious");
  CHECK(contains(refusal({"record", "--force", "-o", reel, "--", "true"}), "not a heapreel recording"));
  fs::remove(reel + "/index");
  CHECK(start({"--force"}).finish().err.empty());
  check_complete(2);
}

TEST_CASE_METHOD(Mishaps, "a recording leaves the last of its volume to the program") {
  if (!machine_can("make a mount namespace", {"unshare", "-Urm", "true"})) return;
  Words growth;
  for (int step = 0; step < 18; ++step) growth = growth + Words{"grow 1", "mark grown"};
  const Outcome outcome = run_on_small_volume(scratch, R"("$@" && head -c 1m /dev/zero >own)", growth);
  CHECK(outcome.err == "heapreel: recording stopped: cannot write the recording: No space left on device\n");
  CHECK(outcome.status == 0);
}

TEST_CASE_METHOD(Mishaps, "collections go on while the volume hangs, and recording does afterwards") {
  const bool at_gc = GENERATE(false, true);
  CAPTURE(at_gc);
  Process puppet = start(at_gc ? Words{"--at-gc", "--interval", "0"} : Words{"--interval", "5ms"});
  puppet.converse("used");
  await_epochs(1);
  begin("deaf");
  begin("hang");
  if (!at_gc) await_file("hung");
  for (const char* command : {"shrink", "grow 8", "shrink"}) puppet.converse(command);
  CHECK(puppet.converse("grow 1") == "grown");
  await_file("hung");
  end("hang");
  CHECK(puppet.finish().err.empty());
  check_complete(3);
  CHECK(value_at(reel, "Puppet.HOARD.size") == 16);
}

TEST_CASE_METHOD(Mishaps, "a program can mark and exit while the volume hangs for good", "[slow]") {
  Process puppet = start({"--interval", "0"});
  puppet.converse("used");
  await_epochs(1);
  begin("deaf");
  begin("hang");
  for (const char* command : {"mark stuck", "mark skipped"}) CHECK(puppet.converse(command) == "marked");
  const Outcome outcome = puppet.finish();
  end("hang");
  CHECK(outcome.status == 0);
  CHECK(outcome.err ==
        "heapreel: the state at mark 'skipped' was lost: the recording's file system does not answer\n"
        "heapreel: the state at exit was lost: the recording's file system does not answer\n");
  CHECK(ask({"verify", reel})["ok"] == true);
}

TEST_CASE_METHOD(Mishaps, "a write that fails only as its file is closed is not committed") {
  Process puppet = start({"--interval", "0"});
  puppet.converse("used");
  const std::string pid = std::to_string(puppet.pid());
  ask({"mark", pid, "kept"});
  begin("quota");
  CHECK(contains(refusal({"mark", pid, "torn"}), "Disk quota exceeded"));
  CHECK(puppet.finish().status == 0);
  CHECK(fs::file_size(reel + "/index") == 2 * sizeof(format::IndexEntry));
  CHECK(ask({"verify", reel})["epochs"] == 2);
}

TEST_CASE_METHOD(Mishaps, "a commit that its child could not confirm is taken back, and recording goes on") {
  Process puppet = start({"--interval", "0"});
  puppet.converse("used");
  const std::string pid = std::to_string(puppet.pid());
  ask({"mark", pid, "kept"});
  puppet.converse("grow 1");
  begin("io-error");
  CHECK(contains(refusal({"mark", pid, "doubtful"}), "the state was lost"));
  end("io-error");
  CHECK(puppet.finish().err == "heapreel: the state at mark 'doubtful' was lost\n");
  check_complete(3);
  CHECK(epochs_of_marks(reel) == Json{{"kept", 1}});
  CHECK(value_at(reel, "Puppet.HOARD.size") == 16);
}

TEST_CASE_METHOD(Mishaps, "force spares a recording that a JVM on another host is making") {
  begin("other-host");
  Process puppet = start({});
  puppet.converse("used");
  CHECK(contains(start({"--force"}).finish().err, "running JVM"));
  run_expecting(0, Words{"env", "-C", scratch.path(), "HEAPREEL_OPTIONS=force,output=" + reel,
                         "LD_PRELOAD=" HEAPREEL_BUILD_DIR "/tests/libtest_mishaps.so:" + kLibrary} +
                       default_jvm().java({"-Xmx32m", "Puppet"}));
  CHECK(ask({"info", reel})["pid"] == puppet.pid());
  CHECK(puppet.finish().err.empty());
  check_complete(2);
}

}  // namespace
}  // namespace heapreel::test
