// Copy-on-write must never take the JVM over a limit on memory.

#include <fmt/format.h>
#include <sys/resource.h>

#include <fstream>

#include "preload/stores/record_log.h"
#include "support/answers.h"
#include "support/mishaps.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

struct CrampedRun : Mishaps {
  CrampedRun() { write_file(meminfo, "MemTotal: 8000000 kB\nMemAvailable: 4000000 kB\n"); }

  // In place, so that the recorder never sees an empty file.
  void set_available(const char* digits) const {
    std::fstream(meminfo) << "MemTotal: 8000000 kB\nMemAvailable: " << digits;
  }

  std::string meminfo = scratch / "meminfo";
  Words sandbox = {"bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--ro-bind", meminfo, "/proc/meminfo"};
};

TEST_CASE_METHOD(CrampedRun, "cuts on the clock are put off while memory is short, and resume afterwards") {
  if (!machine_can("mount over /proc/meminfo", sandbox + Words{"true"})) return;
  Process puppet(sandbox + Words{"sh", "-c", "exec \"$@\" 2>&1", "sh"} +
                 default_jvm().record(reel, {"--interval", "5ms", "--self-check"}, {"-Xmx64m", "Puppet", "used"}));
  puppet.read_line();
  set_available("0001000");
  CHECK(contains(puppet.read_line(), "the machine leaves 0 MiB"));
  const int epochs = ask({"info", reel})["epochs"];
  for (const char* command : {"grow 8", "shrink", "grow 1"})
    CHECK_FALSE(contains(puppet.converse(command), "heapreel"));
  CHECK(ask({"info", reel})["epochs"] == epochs);
  CHECK(puppet.converse("mark held") == "marked");
  CHECK(ask({"info", reel})["epochs"] == epochs + 1);

  set_available("4000000");
  while (ask({"epochs", reel}).back()["cause"] != "clock") {
  }
  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.out.empty());
  CHECK(value_at(reel + "@mark:held", "Puppet.HOARD.size") == 16);
  CHECK(ask({"verify", reel})["ok"] == true);
}

TEST_CASE_METHOD(CrampedRun, "a child is ended before memory runs out, since the kernel might end the JVM with it") {
  if (!machine_can("mount over /proc/meminfo", sandbox + Words{"true"})) return;
  Process puppet = start({"--interval", "0"}, sandbox + Words{"sh", "-c", "exec \"$@\" 2>&1", "sh"});
  puppet.converse("used");
  await_epochs(1);
  begin("hang");
  CHECK(puppet.converse("mark squeezed") == "marked");
  await_file("hung");
  set_available("0008000");
  CHECK(puppet.read_line() == "heapreel: the state at mark 'squeezed' was lost");
  set_available("4000000");
  end("hang");
  CHECK(puppet.finish().out.empty());
  check_complete(2);
}

TEST_CASE_METHOD(CrampedRun, "memory is watched even while the program has no descriptor to spare") {
  if (!machine_can("mount over /proc/meminfo", sandbox + Words{"true"})) return;
  Process program = start({"--interval", "0"}, sandbox + kFewDescriptors, "Squatter");
  program.converse("exhaust");
  await_epochs(1);
  set_available("0020000");
  program.converse("mark held");
  CHECK(contains(program.finish().err, "the machine leaves 19 MiB"));
  check_complete(3);
}

// What strict overcommit charges: all that is private and writable.
uint64_t charged_bytes(int pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid));
  return std::stoull(status.substr(status.find("VmData:") + 7)) << 10;
}

TEST_CASE_METHOD(CrampedRun, "logs are charged as memory only as they fill") {
  const Words program = {"-Xms32m", "-Xmx8g", "Puppet", "used"};
  Process plain(default_jvm().java(program));
  Process recorded(default_jvm().record(reel, {"--exact", "--watch", "Puppet.HOARD.size"}, program));
  plain.read_line();
  recorded.read_line();
  CHECK(charged_bytes(recorded.pid()) < charged_bytes(plain.pid()) + (256 << 20));
}

TEST_CASE("a log that the kernel will not let grow fills up as any other does") {
  constexpr size_t kRecordSize = 4096;
  preload::RecordLog log(256 << 20);
  rlimit usual{};
  getrlimit(RLIMIT_DATA, &usual);
  const rlimit tight{charged_bytes(getpid()) + (8 << 20), usual.rlim_max};
  REQUIRE(setrlimit(RLIMIT_DATA, &tight) == 0);
  size_t taken = 0;
  bool kept_its_word = true;
  for (; kept_its_word && log.room() >= kRecordSize; taken += kRecordSize) {
    char* const record = log.reserve(kRecordSize);
    kept_its_word = record != nullptr;
    if (kept_its_word) std::fill_n(record, kRecordSize, 'x');
  }
  setrlimit(RLIMIT_DATA, &usual);
  CHECK(kept_its_word);
  CHECK(taken < (16 << 20));
  CHECK(log.hand_over().size() == taken);
  CHECK(log.room() == (256 << 20));
}

// A version 1 memory cgroup inside this process's own. Version 2 gives none to a cgroup that holds processes.
class ChildCgroup {
 public:
  explicit ChildCgroup(uint64_t limit) {
    const std::string own = read_file("/proc/self/cgroup");
    const std::string key = ":memory:";
    if (!contains(own, key)) return;
    const size_t start = own.find(key) + key.size();
    const std::string path = fmt::format("/sys/fs/cgroup/memory{}/heapreel-test-{}",
                                         own.substr(start, own.find('\n', start) - start), getpid());
    if (std::error_code refused; !fs::create_directory(path, refused)) return;
    path_ = path;
    std::ofstream(path_ + "/memory.limit_in_bytes") << limit;
  }
  ChildCgroup(const ChildCgroup&) = delete;
  ~ChildCgroup() { rmdir(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

TEST_CASE_METHOD(CrampedRun, "a JVM near its cgroup's limit survives rewriting its heap just after a cut") {
  const ChildCgroup cgroup(320 << 20);
  if (cgroup.path().empty()) {
    WARN("skipped: a real memory limit, since no version 1 memory cgroup can be made here");
    return;
  }
  Process puppet(Words{"sh", "-c", R"(echo $$ > "$0/cgroup.procs" && exec "$@")", cgroup.path()} +
                 default_jvm().record(reel, {"--interval", "0", "--self-check"},
                                      {"-Xms200m", "-Xmx200m", "-XX:+AlwaysPreTouch", "Puppet"}));
  for (const char* command : {"grow 150", "mark full"}) puppet.converse(command);
  // The child is gone already, so nothing is left to be copied.
  CHECK(ask({"info", reel})["epochs"] == 2);
  for (const char* command : {"shrink", "grow 150", "shrink"}) puppet.converse(command);

  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "the cgroup's memory limit leaves"));
  CHECK(std::count(outcome.err.begin(), outcome.err.end(), '\n') == 1);
  CHECK(contains(read_file(cgroup.path() + "/memory.oom_control"), "oom_kill 0\n"));
  CHECK(value_at(reel + "@mark:full", "Puppet.HOARD.size") == 150 * 16);
  CHECK(ask({"verify", reel})["ok"] == true);
}

}  // namespace
}  // namespace heapreel::test
