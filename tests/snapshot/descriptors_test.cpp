// A recording outlasts whatever the program does with its descriptors and processes.

#include <fmt/format.h>

#include <fstream>

#include "support/answers.h"
#include "support/mishaps.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE_METHOD(Mishaps, "a program that runs out of descriptors keeps its recording, even if it exits so") {
  const std::string refused = GENERATE(as<std::string>{}, "", "close_range", "close_range,unshare");
  const bool releases = GENERATE(true, false);
  CAPTURE(refused, releases);
  if (!refused.empty() && !machine_can("apply a seccomp filter", {kRefuse, refused, "true"})) return;
  Process program = start({"--interval", "20ms"},
                          kFewDescriptors + (refused.empty() ? Words{} : Words{kRefuse, refused}), "Squatter");
  for (const char* command : {"exhaust", "mark starved", "exhaust"}) program.converse(command);
  await_epochs(ask({"info", reel})["epochs"].get<int>() + 2);
  program.converse(releases ? "release" : "exhaust");

  const Outcome outcome = program.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  check_complete(4);
  CHECK(value_at(reel + "@mark:starved", "Squatter.obeyed") == 1);
  CHECK(value_at(reel, "Squatter.obeyed") == 4);
  CHECK_FALSE(fs::exists(scratch / "blind-close"));
}

TEST_CASE_METHOD(Mishaps, "a program that closes the recorder's descriptors keeps its recording, and its lock") {
  const std::string command = GENERATE(as<std::string>{}, "close", "replace");
  const std::string refused = GENERATE(as<std::string>{}, "ptrace", "close_range,unshare");
  CAPTURE(command, refused);
  if (!machine_can("apply a seccomp filter", {kRefuse, refused, "true"})) return;
  Process program = start({"--interval", "0"}, {kRefuse, refused}, "Squatter");
  program.converse(command);
  program.converse("mark after");
  CHECK(ask({"info", reel})["ended"] == "running");
  CHECK(contains(refusal({"record", "--force", "-o", reel, "--", "true"}), "running JVM"));

  CHECK(program.finish().err.empty());
  check_complete(3);
  CHECK(read_file(reel + "/ending").starts_with("exit\n"));
  CHECK(value_at(reel + "@mark:after", "Squatter.obeyed") == 1);
}

TEST_CASE_METHOD(Mishaps, "with no close_range the child still closes all of the program's descriptors") {
  if (!machine_can("apply a seccomp filter", {kRefuse, "close_range", "true"})) return;
  Process program = start({"--interval", "0"}, kFewDescriptors + Words{kRefuse, "close_range"}, "Squatter");
  program.converse("exhaust");
  await_epochs(1);
  begin("hang");
  program.converse("mark slow");
  await_file("hung");
  Words kept;
  for (const auto& task : fs::directory_iterator(fmt::format("/proc/{}/task", program.pid()))) {
    int child = 0;
    if (!(std::ifstream(task.path() / "children") >> child)) continue;
    for (const auto& link : fs::directory_iterator(fmt::format("/proc/{}/fd", child)))
      kept.push_back(fs::read_symlink(link).filename());
  }
  end("hang");
  CHECK(kept == Words{"run.reel"});
}

TEST_CASE_METHOD(Mishaps, "recording goes on after any number of forks have failed") {
  Process puppet = start({"--interval", "5ms"}, {"sh", "-c", "exec \"$@\" 2>&1", "sh"});
  puppet.converse("used");
  begin("no-pids");
  CHECK(contains(puppet.read_line(), "cannot fork: Resource temporarily unavailable, ten times in a row"));
  CHECK(puppet.converse("grow 1") == "grown");
  const int epochs = ask({"info", reel})["epochs"];
  end("no-pids");
  await_epochs(epochs + 1);
  CHECK(puppet.finish().out.empty());
  check_complete(epochs + 2);
  CHECK(ask({"epochs", reel}).at(epochs)["lost_cuts"] >= 10);
  CHECK(value_at(reel, "Puppet.HOARD.size") == 16);
}

}  // namespace
}  // namespace heapreel::test
