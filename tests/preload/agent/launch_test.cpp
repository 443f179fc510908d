// The ways of starting a recording, and of being refused one.

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "support/catch.h"
#include "support/jvm.h"
#include "support/skip.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

const std::string kHugePageMode = "/sys/kernel/mm/transparent_hugepage/enabled";
const Words kPuppet = {"-Xmx32m", "Puppet", "mark here"};

Words preloaded(const std::string& options) {
  return {"env", "LD_PRELOAD=" + kLibrary, "HEAPREEL_OPTIONS=" + options};
}

Words names_in(const fs::path& directory) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(directory)) names.insert(entry.path().filename());
  return {names.begin(), names.end()};
}

void check_one_line(const std::string& errors, const std::string& part) {
  CAPTURE(errors);
  CHECK(std::count(errors.begin(), errors.end(), '\n') == 1);
  CHECK(errors.starts_with("heapreel: "));
  CHECK(contains(errors, part));
}

TEST_CASE("LD_PRELOAD alone records silently, under the default name and in private") {
  const Scratch scratch;
  Process puppet(Words{"env", "LD_PRELOAD=" + kLibrary} + default_jvm().java(kPuppet), scratch.path());
  const std::string name = fmt::format("heapreel-{}.reel", puppet.pid());
  const Outcome outcome = puppet.finish();
  CHECK(outcome.out == "marked\n");
  CHECK(outcome.err.empty());
  REQUIRE(names_in(scratch.path()) == Words{name});
  CHECK(fs::status(scratch / name).permissions() == fs::perms::owner_all);
  CHECK(ask({"info", scratch / name})["complete"] == true);
}

TEST_CASE("an installed tree records from wherever it is moved, through record and through the wrapper") {
  const Scratch scratch;
  run_expecting(0, {"cmake", "--install", HEAPREEL_BUILD_DIR, "--prefix", scratch / "first"});
  const std::string tree = scratch / "moved tree";
  fs::rename(scratch / "first", tree);
  CHECK(fs::exists(tree + "/share/heapreel/heapreel.jar"));
  Words java = default_jvm().java(kPuppet + Words{"exit 3"});
  run_expecting(3, Words{tree + "/bin/heapreel", "record", "-o", "a,b%%.reel", "--"} + java, scratch.path());
  CHECK(ask({"epochs", scratch / "a,b%.reel"})[1]["marks"] == Json{"here"});

  // Installed under the name java, ahead of the real one.
  fs::create_directory(scratch / "path");
  fs::create_symlink(tree + "/bin/heapreel-java", scratch / "path/java");
  const std::string path = fmt::format("PATH={}:{}/bin:/usr/bin:/bin", scratch / "path", default_jvm().home.string());
  java[0] = "java";
  run_expecting(3, Words{"env", "-u", "JAVA_HOME", path, "HEAPREEL_OPTIONS=output=wrapped.reel,self-check"} + java,
                scratch.path());
  CHECK(ask({"verify", scratch / "wrapped.reel"})["pages_checked"] > 0);
}

TEST_CASE("the library needs only glibc, and exports only what it interposes") {
  std::istringstream needed(run_expecting(0, {"readelf", "--dynamic", kLibrary}).out);
  for (std::string line; std::getline(needed, line);) {
    if (!contains(line, "NEEDED")) continue;
    CAPTURE(line);
    CHECK((contains(line, "[libc.so") || contains(line, "[libm.so") || contains(line, "[ld-linux")));
  }
  const std::string exports = run_expecting(0, {"nm", "--dynamic", "--defined-only", kLibrary}).out;
  CHECK(contains(exports, " JNI_CreateJavaVM\n"));
  const std::string libc = run_expecting(0, {"c++", "-print-file-name=libc.so.6"}).out;
  const std::string in_libc =
      run_expecting(0, {"nm", "--dynamic", "--defined-only", libc.substr(0, libc.size() - 1)}).out;
  std::istringstream symbols(exports);
  for (std::string address, kind, name; symbols >> address >> kind >> name;) {
    CAPTURE(name);
    CHECK((name == "JNI_CreateJavaVM" || name == "Agent_OnAttach" || contains(in_libc, " " + name + "@")));
  }
}

TEST_CASE("a recording is replaced only with --force, and nothing else ever is") {
  const Scratch scratch;
  const Jvm jvm = default_jvm();
  const std::string reel = scratch / "run.reel";
  run_expecting(0, jvm.record(reel, {}, kPuppet));
  const Json first = ask({"info", reel});
  check_one_line(run_expecting(2, jvm.record(reel, {}, kPuppet)).err, "--force");
  check_one_line(run_expecting(0, preloaded("output=" + reel) + jvm.java(kPuppet)).err, "already exists; recording to");
  check_one_line(run_expecting(2, heapreel({"record", "-o", reel, "--force", "--", "no-such-command"})).err,
                 "cannot run");
  CHECK(ask({"info", reel}) == first);
  CHECK(names_in(scratch.path()).size() == 2);

  Process puppet(jvm.record(reel, {"--force"}, kPuppet));
  puppet.read_line();
  CHECK(ask({"info", reel})["pid"] == puppet.pid());
  check_one_line(run_expecting(2, jvm.record(reel, {"--force"}, kPuppet)).err, "running JVM");

  fs::create_directory(scratch / "thesis");
  write_file(scratch / "thesis/index", "precious");
  check_one_line(run_expecting(2, jvm.record(scratch / "thesis", {"--force"}, kPuppet)).err,
                 "not a heapreel recording");
  run_expecting(0, preloaded("force,output=" + scratch / "thesis") + jvm.java(kPuppet));
  CHECK(read_file(scratch / "thesis/index") == "precious");
}

TEST_CASE("each JVM of one command gets a recording, and other programs get none") {
  const Scratch scratch;
  const std::string script = R"(ls / >/dev/null; cd /; "$@" & "$@"; wait; "$@"; exit 5)";
  const Outcome outcome =
      run_expecting(5,
                    heapreel({"record", "-o", "run.reel", "--force", "--", "sh", "-c", script, "[a,b]"}) +
                        default_jvm().java(kPuppet),
                    scratch.path());
  CHECK(outcome.out == "marked\nmarked\nmarked\n");
  CHECK(outcome.err.empty());
  const Words names = names_in(scratch.path());
  REQUIRE(names.size() == 3);
  for (const std::string& name : names) {
    const Json info = ask({"info", scratch / name});
    CHECK(info["complete"] == true);
    CHECK((name == "run.reel" || name == "run." + info["pid"].dump() + ".reel"));
  }
}

TEST_CASE("a JVM that starts two JVMs and a shell makes three recordings") {
  const Scratch scratch;
  Process parent(default_jvm().record(scratch / "run.reel", {}, {"-Xmx32m", "Housemate"}));
  CHECK(parent.converse("spawn") == "[3, 3, 4]");
  const Outcome outcome = parent.finish();
  CHECK(outcome.out.empty());
  CHECK(outcome.err.empty());
  const Words names = names_in(scratch.path());
  CHECK(names.size() == 3);
  for (const std::string& name : names) CHECK(ask({"info", scratch / name})["complete"] == true);
}

TEST_CASE("a heap in transparent huge pages is recorded") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  if (!fs::exists(kHugePageMode) || contains(read_file(kHugePageMode), "[never]")) {
    return skip("transparent huge pages are off");
  }
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Words program = {
      "-XX:+UseTransparentHugePages", "-Xmx128m", "Puppet", "grow 20", "mark grown", "shrink", "grow 9"};
  const Outcome outcome = run_expecting(0, jvm.record(reel, {"--interval", "20ms", "--self-check"}, program));
  CHECK(outcome.out.ends_with("grown\nmarked\nshrunk\ngrown\n"));
  CHECK(outcome.err.empty());
  CHECK(ask({"verify", reel})["pages_checked"] > 5000);
}

TEST_CASE("a heap in explicit large pages or in a file is refused by the name of its flag") {
  const Scratch scratch;
  const Scratch heap;
  const auto record = [&](const std::string& name, const std::string& flag) {
    const Outcome outcome =
        run_expecting(0, default_jvm().record(scratch / name, {"--self-check"}, Words{flag} + kPuppet));
    CHECK(outcome.out.ends_with("marked\n"));
    return outcome.err;
  };
  check_one_line(record("file.reel", "-XX:AllocateHeapAt=" + heap.path().string()), "-XX:AllocateHeapAt");
  CHECK(names_in(scratch.path()).empty());

  const std::string errors = record("large.reel", "-XX:+UseLargePages");
  if (!fs::exists(scratch / "large.reel")) return check_one_line(errors, "-XX:-UseLargePages");
  // The JVM dropped the flag.
  CHECK(ask({"verify", scratch / "large.reel"})["ok"] == true);
  skip("the refusal of explicit large pages, as this machine has none");
}

TEST_CASE("a launcher that executes itself again makes one recording") {
  const Scratch scratch;
  fs::create_directories(scratch / "other/lib/server");
  write_file(scratch / "other/lib/server/libjvm.so", "");
  const Outcome outcome =
      run_expecting(0, Words{"env", "_JAVA_LAUNCHER_DEBUG=1", "LD_LIBRARY_PATH=" + scratch / "other/lib/server"} +
                           default_jvm().record(scratch / "run.reel", {}, kPuppet));
  CHECK(contains(outcome.out, "TRACER_MARKER:About to EXEC"));
  CHECK(names_in(scratch.path()) == Words{"other", "run.reel"});
}

TEST_CASE("a JVM embedded in another program is recorded, and one that is not HotSpot is left alone") {
  const Scratch scratch;
  const Words embedder = {HEAPREEL_BUILD_DIR "/tests/test_embedder", HEAPREEL_BUILD_DIR "/share/heapreel/heapreel.jar"};
  const Words options = preloaded("output=" + scratch / "run.reel");
  const Outcome foreign =
      run_expecting(0, options + Words{"LD_LIBRARY_PATH=" HEAPREEL_BUILD_DIR "/tests/foreign"} + embedder);
  CHECK(foreign.out == "created\n");
  check_one_line(foreign.err, "not HotSpot");
  CHECK(names_in(scratch.path()).empty());

  run_expecting(0, options + embedder);
  CHECK(ask({"epochs", scratch / "run.reel"})[1]["marks"] == Json{"embedded"});
}

TEST_CASE("other collectors get one line, and the program runs unrecorded") {
  Jvm jvm = GENERATE(from_range(each_jdk()));
  const auto [flag, name] = GENERATE(table<std::string, std::string>(
      {{"Z", "ZGC"}, {"Shenandoah", "Shenandoah"}, {"ConcMarkSweep", "CMS"}, {"Epsilon", "Epsilon"}}));
  jvm.collector = flag;
  CAPTURE(jvm);
  const Words program = Words{"-XX:+UnlockExperimentalVMOptions", "-XX:-PrintWarnings"} +
                        (jvm.major > 8 ? Words{"-Xlog:disable"} : Words{}) + kPuppet;
  const Outcome plain = run(jvm.java(program));
  if (plain.status != 0) return;  // This JDK lacks the collector.
  const Scratch scratch;
  const Outcome recorded = run_expecting(0, jvm.record(scratch / "run.reel", {}, program));
  CHECK(recorded.out == plain.out);
  REQUIRE(recorded.err.starts_with(plain.err));
  check_one_line(recorded.err.substr(plain.err.size()), name + " is not supported; run with -XX:+UseG1GC");
  CHECK(names_in(scratch.path()).empty());
}

TEST_CASE("the library says what is wrong with its options or its output, and the program runs") {
  const auto [options, cause] =
      GENERATE(table<std::string, std::string>({{"intervall=1s", "unknown option 'intervall'"},
                                                {"interval=5", "bad interval '5'"},
                                                {"output=/dev/null/run.reel", "cannot create /dev/null/run.reel"}}));
  const Outcome outcome = run_expecting(0, preloaded(options) + default_jvm().java(kPuppet));
  CHECK(outcome.out == "marked\n");
  check_one_line(outcome.err, cause);
}

TEST_CASE("bad usage exits with 2 and the cause") {
  const auto [arguments, cause] = GENERATE(table<Words, std::string>({
      {Words{"rewind"}, "rewind"},
      {Words{"info"}, "REC is required"},
      {Words{"epochs", "run.reel", "--fast"}, "--fast"},
      {Words{"record"}, "no command"},
      {Words{"record", "--fast", "--", "true"}, "--fast"},
      {Words{"record", "--interval", "soon", "--", "true"}, "bad interval 'soon'"},
      {Words{"record", "--interval", "-1s", "--", "true"}, "interval"},
      {Words{"record", "-o", "/no/such/folder/run.reel", "--", "true"}, "/no/such/folder"},
      {Words{"read", "run.reel", "nowhere", "8"}, "bad address 'nowhere'"},
      {Words{"read", "run.reel", "0", "999999999999"}, "256 MiB"},
      {Words{"writes", "run.reel", "--top", "many"}, "many"},
  }));
  const Outcome outcome = run_expecting(2, heapreel(arguments));
  CHECK(outcome.out.empty());
  check_one_line(outcome.err, cause);
}

TEST_CASE("every command's help shows an example") {
  const std::string help = run_expecting(0, heapreel({"--help"})).out;
  std::istringstream list(help.substr(help.find("Subcommands:\n") + 13));
  int commands = 0;
  for (std::string line; std::getline(list, line) && !line.empty(); ++commands) {
    const std::string name = line.substr(2, line.find(' ', 2) - 2);
    const std::string own_help = run_expecting(0, heapreel({name, "--help"})).out;
    CHECK(contains(own_help, "Example:\n  heapreel " + name + " "));
    CHECK(contains(own_help, "--json"));
  }
  CHECK(commands >= 6);
}

}  // namespace
}  // namespace heapreel::test
