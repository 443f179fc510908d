// --paused, and the commands start, stop and mark.

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <list>
#include <sstream>

#include "support/answers.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

struct ControlledRun {
  Scratch scratch;
  std::string reel = scratch / "run.reel";
};

// By the kernel's account.
bool has_protected_heap(const std::string& pid, const std::string& reel) {
  const Json info = ask({"info", reel});
  const uint64_t heap = number_of(info.at("heap_start"));
  std::istringstream maps(read_file("/proc/" + pid + "/maps"));
  for (std::string line; std::getline(maps, line);) {
    if (std::stoull(line, nullptr, 16) - heap < info.at("heap_bytes") && contains(line, " r--p ")) return true;
  }
  return false;
}

int wakeups_of_recorder(const std::string& pid) {
  const std::string key = "\nvoluntary_ctxt_switches:";
  for (const auto& task : fs::directory_iterator("/proc/" + pid + "/task")) {
    const std::string status = read_file(task.path() / "status");
    if (status.starts_with("Name:\theapreel\n")) return std::stoi(status.substr(status.find(key) + key.size()));
  }
  throw std::runtime_error("the recorder has no thread");
}

Words causes_in(const std::string& reel) {
  Words causes;
  for (const Json& epoch : ask({"epochs", reel})) causes.push_back(epoch.at("cause"));
  return causes;
}

TEST_CASE_METHOD(ControlledRun, "a paused recorder protects nothing, cuts nothing and does not wake") {
  Process puppet(default_jvm().record(reel, {"--paused", "--interval", "1ms", "--at-gc"},
                                      {"-Xmx64m", "-XX:-UseDynamicNumberOfCompilerThreads", "Puppet", "mark ignored"}));
  puppet.read_line();
  const std::string pid = std::to_string(puppet.pid());
  const bool was_started = GENERATE(false, true);
  if (was_started) {
    ask({"start", pid});
    ask({"stop", pid});
  }
  const Json before = ask({"info", reel});
  CHECK(before["ended"] == (was_started ? "stopped-by-command" : "never-started"));
  CHECK(before["live"] == true);
  CHECK((before["epochs"] > 0) == was_started);

  const int wakeups = wakeups_of_recorder(pid);
  for (const char* command : {"grow 8", "shrink", "mark ignored", "grow 8", "shrink"}) puppet.converse(command);
  // It may still have been on its way to sleep.
  CHECK(wakeups_of_recorder(pid) <= wakeups + 1);
  CHECK_FALSE(has_protected_heap(pid, reel));
  CHECK(contains(refusal({"mark", pid, "x"}), "paused"));
  CHECK(ask({"stop", pid}) == Json{{"pid", puppet.pid()}, {"recording", false}, {"epoch", nullptr}});

  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  const Json after = ask({"info", reel});
  CHECK(after["ended"] == before["ended"]);
  CHECK(after["epochs"] == before["epochs"]);
}

TEST_CASE_METHOD(ControlledRun, "start continues a stopped recording, and no answer sees into the gap") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  Process puppet(jvm.record(reel, {"--paused", "--interval", "0", "--exact", "--self-check"},
                            {"-Xmx64m", "Puppet", "mark too early", "fill 1"}));
  puppet.read_line();
  puppet.read_line();
  const std::string pid = std::to_string(puppet.pid());
  CHECK(ask({"start", pid})["epoch"] == 0);
  CHECK(ask({"start", pid})["epoch"] == nullptr);
  CHECK(has_protected_heap(pid, reel));
  CHECK(ask({"info", reel})["ended"] == "running");
  puppet.converse("grow 1");
  CHECK(ask({"mark", pid, "from outside \xc3\xa9"})["epoch"] == 1);
  CHECK(value_at(reel + "@mark:from outside \xc3\xa9", "Puppet.HOARD.size") == 16);
  CHECK(ask({"stop", pid})["epoch"] == 2);
  const std::string old_place = puppet.converse("where");

  for (const char* command : {"shrink", "grow 2"}) puppet.converse(command);
  const std::string hex = puppet.converse("fill 2");
  const std::string new_place = puppet.converse("where");
  REQUIRE(new_place != old_place);
  CHECK(ask({"start", pid})["epoch"] == 3);
  puppet.converse("mark from inside");
  CHECK(ask({"stop", pid})["epoch"] == 5);
  CHECK(ask({"start", pid})["epoch"] == 6);
  run_expecting(0, {"cp", "-r", reel, scratch / "copy"});
  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());

  CHECK(causes_in(reel) == Words{"start", "mark", "stop", "start", "mark", "stop", "start", "exit"});
  CHECK(ask({"verify", reel})["ok"] == true);
  CHECK(ask({"verify", scratch / "copy"})["epochs"] == 7);
  CHECK(ask({"read", reel + "@3", new_place, "512"})["hex"] == hex.substr(0, 1024));
  CHECK(ask({"info", reel})["gaps"] == 2);
  for (const Json& epoch : ask({"epochs", reel}))
    CHECK(epoch["after_gap"] == (epoch["epoch"] == 3 || epoch["epoch"] == 6));
  CHECK(contains(run_expecting(0, heapreel({"epochs", reel})).out, "start (after a gap)"));

  const Json sizes = ask({"history", reel, "Puppet.HOARD.size"});
  REQUIRE(sizes.size() == 3);
  CHECK(sizes[1]["gaps_until_next"] == Json{3});
  CHECK(sizes[2]["value"] == 32);
  CHECK(sizes[2]["after_gap"] == true);
  CHECK(sizes[2]["writer"] == nullptr);
  CHECK(sizes[2]["gaps_until_next"] == Json{6});
  CHECK(contains(run_expecting(0, heapreel({"history", reel, "Puppet.HOARD.size"})).out, "between states 5 and 6"));

  // The array moved in the gap. That is no change to the field, and its old address leads to it only by matching.
  CHECK(ask({"history", reel, "Puppet.BUFFER"}).size() == 1);
  const std::string array = ask({"get", reel + "@2", "Puppet.BUFFER"}).at("address");
  const Json element = ask({"history", reel + "@2", array + "[0]"}).back();
  CHECK(element["value"] == static_cast<int8_t>(std::stoi(hex.substr(0, 2), nullptr, 16)));
  CHECK(element["identity"] == "matched");
}

TEST_CASE_METHOD(ControlledRun, "commands from many clients at once each get their own state") {
  Process puppet(default_jvm().record(reel, {"--interval", "5ms", "--self-check"}, {"-Xmx64m", "Puppet", "used"}));
  puppet.read_line();
  std::list<Process> clients;
  for (int count = 0; count < 8; ++count) {
    clients.emplace_back(heapreel({"mark", std::to_string(puppet.pid()), std::to_string(count), "--json"}));
  }
  puppet.converse("mark inside");
  std::vector<Json> answers;
  for (Process& client : clients) answers.push_back(Json::parse(client.finish().out));
  CHECK(puppet.finish().status == 0);
  const Json marks = epochs_of_marks(reel);
  for (size_t count = 0; count < answers.size(); ++count)
    CHECK(marks.at(std::to_string(count)) == answers[count]["epoch"]);
}

TEST_CASE("commands refuse what is not a recorded JVM, and leave it alone") {
  Process plain(default_jvm().java({"Puppet", "used"}));
  plain.read_line();
  const std::string pid = std::to_string(plain.pid());
  for (const Words& command : {Words{"start", pid}, Words{"stop", pid}, Words{"mark", pid, "x"}}) {
    CHECK(contains(refusal(command), "process " + pid + " is not a JVM that heapreel records"));
    CHECK(contains(run_expecting(0, heapreel({command[0], "--help"})).out, "heapreel " + command[0] + " 4242"));
  }
  CHECK(contains(refusal({"mark", pid, std::string(1025, 'x')}), "1024 bytes"));
  CHECK(contains(refusal({"mark", pid, ""}), "needs a name"));
  CHECK(plain.converse("grow 1") == "grown");
  const Outcome outcome = plain.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.out.empty());
  CHECK(outcome.err.empty());
  CHECK(contains(refusal({"start", "2000000000"}), "there is no process 2000000000"));
  for (const char* bad : {"0", "java", "12x", "99999999999"}) CHECK(contains(refusal({"start", bad}), "bad PID"));
}

TEST_CASE_METHOD(ControlledRun, "a command to a stopped JVM returns, and is not carried out later") {
  Process puppet(default_jvm().record(reel, {"--interval", "0"}, {"-Xmx64m", "Puppet", "used"}));
  puppet.read_line();
  const std::string pid = std::to_string(puppet.pid());
  kill(puppet.pid(), SIGSTOP);
  waitpid(puppet.pid(), nullptr, WUNTRACED);
  CHECK(contains(refusal({"stop", pid}), "is stopped: continue it first; nothing was done"));
  kill(puppet.pid(), SIGCONT);
  CHECK(ask({"mark", pid, "awake"})["epoch"] == 1);
  CHECK(puppet.finish().status == 0);
  CHECK(causes_in(reel) == Words{"start", "mark", "exit"});
}

TEST_CASE_METHOD(ControlledRun, "commands reach into other namespaces, for the JVM's user and root alone") {
  const bool is_root = getuid() == 0;
  const auto as = [&](const char* user) {
    return is_root ? Words{"setpriv", "--reuid", user, "--regid", user, "--clear-groups"} : Words{};
  };
  const Words sandbox = as("54321") + Words{"bwrap", "--unshare-all", "--as-pid-1", "--die-with-parent"} +
                        Words{"--ro-bind", "/", "/", "--proc", "/proc", "--bind", scratch.path(), scratch.path()};
  fs::permissions(scratch.path(), fs::perms::all);
  if (!machine_can("run heapreel in new namespaces", sandbox + heapreel({"--version"}))) return;
  Process puppet(sandbox + default_jvm().record(reel, {"--paused", "--interval", "0", "--self-check"},
                                                {"-Xmx64m", "Puppet", "grow 1"}));
  puppet.read_line();
  const std::string pid =
      std::to_string(std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", puppet.pid()))));
  REQUIRE(ask({"info", reel})["pid"] == 1);
  for (const char* space : {"pid", "mnt", "net"}) {
    REQUIRE(fs::read_symlink(fmt::format("/proc/{}/ns/{}", pid, space)) !=
            fs::read_symlink(fmt::format("/proc/self/ns/{}", space)));
  }

  if (is_root) {
    CHECK(contains(run_expecting(2, as("54322") + heapreel({"start", pid})).err, "only its own user and root"));
  } else {
    WARN("skipped: a command from another user, which needs root to set up");
  }
  CHECK(ask({"info", reel})["ended"] == "never-started");
  run_expecting(0, as("54321") + heapreel({"start", pid}));
  CHECK(ask({"mark", pid, "host"})["epoch"] == 1);
  run_expecting(0, as("54321") + heapreel({"stop", pid}));
  CHECK(puppet.finish().status == 0);
  CHECK(causes_in(reel) == Words{"start", "mark", "stop"});
  CHECK(value_at(reel + "@mark:host", "Puppet.HOARD.size") == 16);
  CHECK(ask({"verify", reel})["ok"] == true);
}

}  // namespace
}  // namespace heapreel::test
