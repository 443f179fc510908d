// Recording and reading in a container that allows as little as any does.

#include <unistd.h>

#include <csignal>

#include "support/answers.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

const std::string kRefusedCalls = "ptrace,perf_event_open,userfaultfd";
const std::string kStranger = "54321";

// Root gives up its identity outside the namespace too, or the files would still be root's to write.
Words bubblewrap() {
  return (getuid() == 0 ? Words{"setpriv", "--reuid", kStranger, "--regid", kStranger, "--clear-groups"} : Words{}) +
         Words{"bwrap", "--unshare-all", "--unshare-user", "--uid", kStranger, "--gid", kStranger} +
         Words{"--cap-drop", "ALL", "--as-pid-1", "--die-with-parent"};
}

// A read-only root with no /etc, shell or home, and one writable volume at /data.
class Container {
 public:
  Container() {
    for (const char* folder : {"/tmp", "/proc", "/dev", "/data"}) fs::create_directories(root_ + folder);
    fs::create_directory(volume());
    add(kRefuse);
    copy_libraries(kRefuse, root_);
  }

  const std::string& root() const { return root_; }
  std::string volume() const { return scratch_ / "volume"; }
  void add(const fs::path& file) const { fs::copy_file(file, root_ / file.filename()); }

  // Call it once the root is complete.
  void seal() const {
    run_expecting(0, {"chmod", "-R", "a+rX", scratch_.path()});
    // So that only the mount stands in the way.
    for (const std::string& folder : {root_, root_ + "/tmp", volume()}) fs::permissions(folder, fs::perms::all);
  }

  Words command(const Words& settings, const Words& program) const {
    return bubblewrap() + Words{"--ro-bind", root_, "/", "--bind", volume(), "/data", "--proc", "/proc"} +
           Words{"--dev", "/dev", "--chdir", "/", "--clearenv"} + settings + Words{"/test_refuse", kRefusedCalls} +
           program;
  }

 private:
  Scratch scratch_;
  std::string root_ = scratch_ / "root";
};

int only_child_of(int pid) {
  return std::stoi(read_file("/proc/" + std::to_string(pid) + "/task/" + std::to_string(pid) + "/children"));
}

void check_confinement(Process& tenant) {
  const int java = only_child_of(tenant.pid());
  const std::string status = read_file("/proc/" + std::to_string(java) + "/status");
  CAPTURE(status);
  CHECK(status.starts_with("Name:\tjava\n"));
  CHECK(contains(status, "\t" + std::to_string(java) + "\t1\nNSpgid"));
  CHECK_FALSE(contains(status, "Uid:\t0\t"));
  CHECK(contains(status, "CapPrm:\t0000000000000000\nCapEff:\t0000000000000000\n"));
  CHECK(tenant.converse("property user.name") == "?");
  CHECK(tenant.converse("create /file") == "Read-only file system");
  CHECK(tenant.converse("create /tmp/file") == "Read-only file system");
  CHECK(tenant.converse("run /test_refuse " + kRefusedCalls) == "refused: ptrace perf_event_open userfaultfd");
  CHECK(run_expecting(0, {kRefuse, kRefusedCalls}).out == "refused:\n");
}

TEST_CASE("in a locked-down container, java as PID 1 on a jlink image is recorded and read", "[slow]") {
  if (!machine_can(
          "make a container with a seccomp filter",
          Words{kRefuse, kRefusedCalls} + bubblewrap() + Words{"--ro-bind", "/", "/", "--proc", "/proc", "true"})) {
    return;
  }
  const Container container;
  const std::string& root = container.root();
  run_expecting(0, {default_jvm().tool("jlink"), "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--output",
                    root + "/jre"});
  for (const char* file : {"/jre/bin/java", "/jre/lib/server/libjvm.so", "/jre/lib/libzip.so"}) {
    copy_libraries(root + file, root);
  }
  // JDK 11 opens this part of glibc by name.
  for (const fs::path library : libraries_of(kRefuse)) {
    const fs::path clocks = library.parent_path() / "librt.so.1";
    if (library.filename() != "libc.so.6") continue;
    fs::copy_file(clocks, root + clocks.string(), fs::copy_options::skip_existing);
  }
  container.add(HEAPREEL_BUILD_DIR "/lib/heapreel/libheapreel.so");
  container.add(HEAPREEL_BUILD_DIR "/tests/test_programs.jar");
  container.seal();

  // Every run has the same pid, so each needs a name beside the last.
  struct Run {
    std::string collector;
    bool terminated;
    std::string recording;
  };
  const std::vector<Run> runs = {
      {"G1", false, "app.reel"}, {"Serial", true, "app.1.reel"}, {"Parallel", true, "app.1-2.reel"}};
  for (const auto& [collector, terminated, recording] : runs) {
    INFO(recording);
    Process tenant(container.command(
        {"--setenv", "LD_PRELOAD", "/libheapreel.so", "--setenv", "HEAPREEL_OPTIONS",
         "output=/data/app.reel,interval=10ms,self-check"},
        {"/jre/bin/java", "-Xmx32m", "-XX:+Use" + collector + "GC", "-cp", "/test_programs.jar", "Tenant"}));
    REQUIRE(tenant.converse("note last words under " + collector) == "noted");
    check_confinement(tenant);
    if (terminated) {
      kill(only_child_of(tenant.pid()), SIGTERM);
      // Waits for the end of stdout while stdin is still open.
      CHECK_THROWS(tenant.read_line());
    }
    const Outcome outcome = tenant.finish();
    CHECK(outcome.status == (terminated ? 128 + SIGTERM : 0));
    CHECK(outcome.err ==
          (terminated ? "heapreel: /data/app.reel already exists; recording to /data/" + recording + "\n" : ""));
  }

  fs::rename(root + "/jre", root + "/unused");
  run_expecting(0, {"cmake", "--install", HEAPREEL_BUILD_DIR, "--prefix", root + "/heapreel"});
  copy_libraries(root + "/heapreel/bin/heapreel", root);
  container.seal();
  const auto ask_inside = [&](const Words& arguments) {
    return Json::parse(run_expecting(0, container.command({}, Words{"/heapreel/bin/heapreel"} + arguments)).out);
  };
  for (const Run& each : runs) {
    const std::string recording = "/data/" + each.recording;
    INFO(recording);
    CHECK(ask_inside({"get", recording, "Tenant.note", "--json"})["value"] == "last words under " + each.collector);
    CHECK(ask_inside({"info", recording, "--json"})["pid"] == 1);
    const Json verdict = ask_inside({"verify", recording, "--json"});
    CHECK(verdict["complete"] == true);
    CHECK(verdict["pages_checked"] > 0);
  }

  CHECK(item_with(ask_inside({"doctor", "--json"})["checks"], "name", "output")["status"] == "problem");
  fs::rename(root + "/unused", root + "/jre");
  const Json diagnosis =
      ask_inside({"doctor", "--json", "-o", "/data/new.reel", "--", "/jre/bin/java", "-XX:+UseSerialGC"});
  CAPTURE(diagnosis);
  CHECK(diagnosis["ok"] == true);
  CHECK(diagnosis["jvm"]["collector"] == "Serial");
}

}  // namespace
}  // namespace heapreel::test
