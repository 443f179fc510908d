#include "support/answers.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

// Spares a test of something else the start of a JVM.
const Words kNoJvm = {"--", "true"};

Json diagnose(const Words& prefix, const Words& arguments) {
  return Json::parse(run_expecting(0, prefix + heapreel({"doctor", "--json"}) + arguments).out);
}

Json finding(const Json& diagnosis, const std::string& name) {
  return item_with(diagnosis.at("checks"), "name", name);
}

void check_finding(const Json& diagnosis, const std::string& name, const std::string& status, const std::string& detail,
                   const std::string& remedy) {
  const Json found = finding(diagnosis, name);
  CAPTURE(found);
  REQUIRE(found.at("status") == status);
  CHECK(contains(found.at("detail"), detail));
  CHECK(contains(found.at("remedy"), remedy));
  if (status == "problem") CHECK(diagnosis.at("ok") == false);
}

TEST_CASE("doctor names the JVM and its collector, runs nothing of the program and leaves nothing behind") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const Json diagnosis = diagnose({"env", "TMPDIR=" + scratch.path().string()},
                                  Words{"-o", scratch / "run.reel", "--"} +
                                      jvm.java({"-Xmx64m", "-Xloggc:" + scratch / "gc.log", "Missing", "-XX:+UseZGC"}));
  CAPTURE(diagnosis);
  CHECK(diagnosis["ok"] == true);
  CHECK(diagnosis["jvm"]["collector"] == jvm.collector);
  CHECK(diagnosis["jvm"]["max_heap_bytes"] == 64 << 20);
  CHECK(contains(run({jvm.tool("java"), "-version"}).err, '"' + diagnosis["jvm"]["jdk"].get<std::string>() + '"'));
  CHECK(finding(diagnosis, "max_map_count")["value"] == std::stoull(read_file("/proc/sys/vm/max_map_count")));
  for (const char* name : {"fork", "mprotect", "jvm"}) CHECK(finding(diagnosis, name)["status"] == "ok");
  CHECK(fs::is_empty(scratch.path()));
}

TEST_CASE("doctor gives the remedy for a JVM that cannot be recorded") {
  const Scratch scratch;
  const std::string java = default_jvm().tool("java");
  write_file(scratch / "flags", "# -XX:+UseG1GC\n-cp app.jar \"-XX:+UseZGC\"\n");
  check_finding(diagnose({}, {"--", java, "@" + scratch / "flags", "Main"}), "jvm", "problem", "ZGC", "-XX:+UseG1GC");
  check_finding(diagnose({"env", "JAVA_TOOL_OPTIONS=-XX:+UseZGC", "HEAPREEL_JAVA=" + java}, {}), "jvm", "problem",
                "ZGC", "-XX:+UseG1GC");
  check_finding(diagnose({}, {"--", java, "-XX:+UseNothing"}), "jvm", "problem", "UseNothing", "-version");
  check_finding(diagnose({}, {"--", scratch / "java"}), "jvm", "problem", "No such file", "Name a java");
  check_finding(diagnose({}, {"--", "touch", scratch / "ran"}), "jvm", "warning", "not run", "java itself");
  CHECK_FALSE(fs::exists(scratch / "ran"));
  check_finding(diagnose({}, {"--", java, "-Xmx900g", "-XX:+UseSerialGC"}), "memory", "warning", "MiB free", "-Xmx");
}

TEST_CASE("doctor gives the recorder's cause apart from its remedy, whatever else the JVM prints") {
  const Scratch scratch;
  write_file(scratch / "java", "#!/bin/sh\necho 'heapreel: a; b'\nexec " + default_jvm().tool("java") + " \"$@\"\n");
  fs::permissions(scratch / "java", fs::perms::owner_all);
  CHECK(finding(diagnose({}, {"--", scratch / "java"}), "jvm")["status"] == "ok");
  const Json found = finding(diagnose({}, {"--", scratch / "java", "-XX:+UseZGC"}), "jvm");
  CHECK(found["detail"] == scratch / "java" + ": ZGC is not supported");
  CHECK(found["remedy"] == "Run with -XX:+UseG1GC, -XX:+UseParallelGC or -XX:+UseSerialGC");
}

TEST_CASE("doctor judges the output and the options, and exits with 2 only for bad usage") {
  const Scratch scratch;
  write_file(scratch / "file", "");
  const auto at = [](const std::string& output) { return diagnose({}, Words{"-o", output} + kNoJvm); };
  check_finding(at(scratch / "missing/run.reel"), "output", "problem", "No such file", "Create it");
  check_finding(at(scratch / "file/run.reel"), "output", "problem", "Not a directory", "Create it");
  check_finding(at(scratch.path()), "output", "problem", "not a recording", "new or empty");
  check_finding(diagnose({"env", "HEAPREEL_OPTIONS=max-size=900T"}, Words{"-o", scratch / "run.reel"} + kNoJvm),
                "output", "warning", "MiB free", "--max-size");
  check_finding(diagnose({"env", "HEAPREEL_OPTIONS=intervall=1s"}, kNoJvm), "options", "problem", "intervall",
                "Correct");

  const std::string text = run_expecting(0, heapreel({"doctor", "-o", scratch / "\x1b[2J/run.reel"}) + kNoJvm).out;
  CHECK(contains(text, "will not work"));
  CHECK_FALSE(contains(text, "\x1b"));
  CHECK(contains(refusal({"doctor", "--fast"}), "--fast"));
}

TEST_CASE("doctor reports tight resource limits") {
  const Json diagnosis =
      diagnose({"prlimit", "--nofile=40", "--nproc=200", "--fsize=1000000", "--as=8000000000"}, kNoJvm);
  check_finding(diagnosis, "open_files", "warning", "40", "ulimit -n");
  check_finding(diagnosis, "processes", "warning", "200", "ulimit -u");
  check_finding(diagnosis, "file_size", "warning", "1000000", "ulimit -f");
  check_finding(diagnosis, "address_space", "warning", "8000000000", "ulimit -v");
}

TEST_CASE("doctor reports system calls that are refused") {
  if (!machine_can("apply a seccomp filter", {kRefuse, "ptrace", "true"})) return;
  check_finding(diagnose({kRefuse, "clone"}, kNoJvm), "fork", "problem", "canceled", "seccomp");
  const Json diagnosis = diagnose({kRefuse, "madvise"}, kNoJvm);
  check_finding(diagnosis, "mprotect", "problem", "canceled", "seccomp");
  CHECK(finding(diagnosis, "fork")["status"] == "ok");
}

TEST_CASE("doctor reports the kernel's settings, a cgroup's limit on tasks and a tmpfs") {
  const Scratch scratch;
  fs::create_directories(scratch / "vm");
  write_file(scratch / "vm/max_map_count", "1000\n");
  write_file(scratch / "vm/overcommit_memory", "2\n");
  for (const std::string folder : {"cgroup", "cgroup/pids"}) {
    fs::create_directories(scratch / folder);
    write_file(scratch / (folder + "/pids.max"), "100\n");
    write_file(scratch / (folder + "/pids.current"), "93\n");
  }
  const Words sandbox = Words{"bwrap", "--ro-bind", "/", "/", "--ro-bind", scratch / "vm", "/proc/sys/vm"} +
                        Words{"--ro-bind", scratch / "cgroup", "/sys/fs/cgroup", "--tmpfs", scratch / "vm"};
  if (!machine_can("make a mount namespace", sandbox + Words{"true"})) return;
  const Json diagnosis = diagnose(sandbox, Words{"-o", scratch / "vm/run.reel"} + kNoJvm);
  check_finding(diagnosis, "max_map_count", "warning", "1000", "sysctl vm.max_map_count");
  check_finding(diagnosis, "overcommit", "warning", "is 2", "sysctl vm.overcommit_memory");
  check_finding(diagnosis, "cgroup_tasks", "warning", "7 more", "pids.max");
  check_finding(diagnosis, "output", "warning", "writable", "tmpfs");
}

}  // namespace
}  // namespace heapreel::test
