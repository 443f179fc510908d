// What attach and `doctor PID` say of a process that cannot be attached to.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "attach/running_jvm.h"
#include "support/skip.h"

namespace heapreel::test {
namespace {

// Both commands must give the cause.
void check_refused(const std::string& pid, const std::string& check, const std::string& cause) {
  const Scratch scratch;
  CAPTURE(cause);
  const std::string message = refusal({"attach", pid, "-o", scratch / "run.reel"});
  CAPTURE(message);
  CHECK(contains(message, cause));
  CHECK(std::filesystem::is_empty(scratch.path()));
  const Json diagnosis = ask({"doctor", pid, "-o", scratch / "run.reel"});
  CHECK(diagnosis["ok"] == false);
  CHECK(diagnosis["checks"].back()["name"] == check);
  CHECK(contains(diagnosis["checks"].back()["detail"], cause));
}

TEST_CASE("a process that is no JVM is refused, and gets no signal") {
  Process shell({"bash", "-c", "trap 'echo signalled' QUIT; while read -r line; do echo $line; done"});
  REQUIRE(shell.converse("ready") == "ready");
  check_refused(std::to_string(shell.pid()), "process", "is not a JVM");
  CHECK(shell.converse("alive") == "alive");
  CHECK(shell.finish().out.empty());
  check_refused(std::to_string(1 << 30), "process", "there is no process");
  CHECK(contains(refusal({"attach", "java"}), "bad PID"));
  CHECK(contains(refusal({"doctor", "java"}), "after '--'"));
}

TEST_CASE("flags that rule attaching out are named, and the library is not loaded") {
  const auto [flags, check, cause] = GENERATE(table<Words, std::string, std::string>(
      {{{"-XX:+DisableAttachMechanism"}, "listener", "-XX:+DisableAttachMechanism"},
       {{"-XX:+DisableAttachMechanism", "-XX:-UsePerfData"}, "listener", "-XX:+DisableAttachMechanism"},
       {{"-XX:-EnableDynamicAgentLoading"}, "jvm", "-XX:-EnableDynamicAgentLoading"},
       {{"-XX:-UseG1GC", "-XX:+UseZGC"}, "jvm", "the collector ZGC"}}));
  RunningVeteran veteran(default_jvm(), flags);
  check_refused(veteran.pid(), check, cause);
  CHECK_FALSE(veteran.has_library());
  veteran.finish_unharmed();
}

TEST_CASE("a JVM that does not catch SIGQUIT is attached to only while it listens") {
  RunningVeteran veteran(default_jvm(), {"-Xrs"});
  const Json diagnosis = ask({"doctor", veteran.pid(), "-o", veteran.scratch / "run.reel"});
  CHECK(diagnosis["ok"] == true);
  CHECK(diagnosis["jvm"]["collector"] == "G1");
  CHECK(diagnosis["jvm"]["max_heap_bytes"] == 64 << 20);
  CHECK_FALSE(veteran.has_library());

  const std::string socket = "/tmp/.java_pid" + veteran.pid();
  std::filesystem::rename(socket, socket + ".away");
  check_refused(veteran.pid(), "listener", "neither listens for tools nor catches SIGQUIT");
  std::filesystem::rename(socket + ".away", socket);
  CHECK(veteran.attach("run.reel")["epoch"] == 0);
  veteran.finish_unharmed();
}

TEST_CASE("a JVM that is stopped, and one of its threads, are refused") {
  RunningVeteran veteran;
  const std::string tasks = "/proc/" + veteran.pid() + "/task";
  check_refused(std::next(std::filesystem::directory_iterator(tasks))->path().filename(), "process",
                "is a thread of process " + veteran.pid());
  kill(veteran.program.pid(), SIGSTOP);
  siginfo_t stop{};
  waitid(P_PID, veteran.program.pid(), &stop, WSTOPPED);
  check_refused(veteran.pid(), "process", "is stopped");
  kill(veteran.program.pid(), SIGCONT);
  veteran.finish_unharmed();
}

TEST_CASE("another user's JVM is refused") {
  if (getuid() != 0) return skip("only root can be two users");
  RunningVeteran veteran;
  const Scratch tool;
  run_expecting(0, {"cmake", "--install", HEAPREEL_BUILD_DIR, "--prefix", tool.path()});
  run_expecting(0, {"chmod", "-R", "a+rX", tool.path()});
  CHECK(contains(run_expecting(2, kAsStranger + Words{tool / "bin/heapreel", "attach", veteran.pid()}).err,
                 "no permission"));
  veteran.finish_unharmed();
}

}  // namespace
}  // namespace heapreel::test
