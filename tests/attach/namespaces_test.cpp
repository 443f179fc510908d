// Attaching to a JVM that has its own user, process ids and files, among which is no heapreel.

#include <unistd.h>

#include "attach/running_jvm.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

// Its root has the system's programs, /app, the volume /data, and a /tmp of its own.
struct Pod {
  // `setup` is for a shell that runs before java, and may mount.
  explicit Pod(const std::string& setup = "") {
    for (const char* folder : {"app", "volume", "tool"}) fs::create_directory(scratch / folder);
    fs::copy_file(HEAPREEL_BUILD_DIR "/tests/test_programs.jar", scratch / "app/programs.jar");
    run_expecting(0, {"cmake", "--install", HEAPREEL_BUILD_DIR, "--prefix", scratch / "tool"});
    run_expecting(0, {"chmod", "-R", "a+rX", scratch.path()});
    fs::permissions(volume, fs::perms::all);
    tenant.emplace(sandbox() +
                   Words{"--ro-bind", scratch / "app", "/app", "--bind", volume, "/data", "--remount-ro", "/"} +
                   Words{"sh", "-c", setup + "\nexec setpriv --inh-caps=-all --ambient-caps=-all \"$@\"", "sh"} +
                   Words{default_jvm().tool("java"), "-Xmx32m", "-cp", "/app/programs.jar", "Tenant"});
    REQUIRE(tenant->converse("note inside") == "noted");
    const std::string outer = std::to_string(tenant->pid());
    pid = std::to_string(std::stoi(read_file("/proc/" + outer + "/task/" + outer + "/children")));
  }

  static Words owner() { return getuid() == 0 ? kAsStranger : Words{}; }
  static Words sandbox() {
    Words words =
        owner() + Words{"bwrap", "--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"} +
        Words{"--as-pid-1", "--die-with-parent", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", "/"};
    for (const std::string folder : {"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", HEAPREEL_BUILD_JDK})
      words = words + Words{"--ro-bind-try", folder, folder};
    return words;
  }
  static bool is_possible() { return machine_can("make a container", sandbox() + Words{"true"}); }

  Outcome run_tool(const Words& user, const Words& arguments) const {
    return run(user + Words{scratch / "tool/bin/heapreel"} + arguments, scratch / "tool");
  }

  Scratch scratch;
  std::string volume = scratch / "volume";
  std::optional<Process> tenant;
  std::string pid;
};

TEST_CASE("a JVM in a container is attached to by root or its own user, and its recording is found from outside",
          "[slow]") {
  if (!Pod::is_possible()) return;
  const Words user = GENERATE(Words{}, Pod::owner());
  CAPTURE(user);
  Pod pod;
  const auto attach = [&](const Words& options) -> std::string {
    const Outcome outcome = pod.run_tool(user, Words{"attach", pod.pid, "--json", "--self-check"} + options);
    CAPTURE(outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out)["path"];
  };
  CHECK(contains(pod.run_tool(user, {"doctor", pod.pid}).out, "a copy will be loaded from its /tmp"));

  const std::string inside = attach({});
  CHECK(inside == "/proc/" + pod.pid + "/root/tmp/heapreel-" + pod.pid + ".reel");
  CHECK(value_at(inside, "Tenant.note") == "inside");
  for (const auto& entry : fs::directory_iterator("/proc/" + pod.pid + "/root/tmp"))
    CHECK((!entry.path().filename().string().starts_with('.') || entry.is_socket()));

  CHECK(attach({"-o", "/data/by-its-name.reel"}) == pod.volume + "/by-its-name.reel");
  CHECK(attach({"-o", pod.volume + "/by-ours.reel"}) == pod.volume + "/by-ours.reel");
  CHECK(contains(pod.run_tool(user, {"attach", pod.pid, "-o", "/app/run.reel"}).err, "cannot write in /app"));
  pod.tenant->converse("note attached");
  CHECK(pod.tenant->finish().status == 0);
  CHECK(value_at(pod.volume + "/by-ours.reel", "Tenant.note") == "attached");
  CHECK(ask({"verify", pod.volume + "/by-ours.reel"})["complete"] == true);
}

TEST_CASE("a /tmp that is read-only or noexec is named, if no other folder will do") {
  if (!Pod::is_possible()) return;
  const std::string no_programs = "mount -t tmpfs -o noexec none /tmp; mount -t tmpfs -o noexec none /dev/shm";
  const auto [setup, cause] = GENERATE_COPY(table<std::string, std::string>(
      {{"mount -t tmpfs -o ro none /tmp", "its /tmp is read-only"},
       {no_programs + "; mount -t tmpfs -o noexec none /data", "/tmp is mounted noexec"},
       {no_programs, ""}}));
  CAPTURE(setup);
  Pod pod(setup);
  const Outcome attached = pod.run_tool({}, {"attach", pod.pid, "-o", "/data/run.reel"});
  CAPTURE(attached.err);
  CHECK(attached.status == (cause.empty() ? 0 : 2));
  CHECK(contains(attached.err, cause));
  CHECK(contains(pod.run_tool({}, {"doctor", pod.pid, "-o", "/data/next.reel"}).out,
                 cause.empty() ? "Attaching will work" : cause));
  const Outcome outcome = pod.tenant->finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.out.empty());
}

TEST_CASE("root makes the recording's directory for a JVM whose user could not") {
  if (!machine_can("be two users", kAsStranger + Words{"true"})) return;
  const Scratch scratch;
  fs::copy_file(HEAPREEL_BUILD_DIR "/tests/test_programs.jar", scratch / "programs.jar");
  run_expecting(0, {"chmod", "-R", "a+rX", scratch.path()});
  Process tenant(kAsStranger + Words{default_jvm().tool("java"), "-Xmx32m", "-cp", "programs.jar", "Tenant"},
                 scratch.path());
  tenant.converse("note a stranger's");
  ask({"attach", std::to_string(tenant.pid()), "-o", scratch / "run.reel"});
  CHECK(tenant.finish().err.empty());
  CHECK(value_at(scratch / "run.reel", "Tenant.note") == "a stranger's");
}

}  // namespace
}  // namespace heapreel::test
