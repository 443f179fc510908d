#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "support/catch.h"
#include "support/cores.h"
#include "support/heap_library.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDigestTool = HEAPREEL_SOURCE_DIR "/tests/export/HprofDigest.java";

Words digest_of(const std::string& dump, const std::string& prefix = "") {
  Words lines;
  std::istringstream text(read_file(dump + ".txt"));
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with(prefix)) lines.push_back(line);
  }
  return lines;
}

// The lines that only `one` has. Both are long, so a failure should show no more than that.
Words only_in(Words one, Words other) {
  std::sort(one.begin(), one.end());
  std::sort(other.begin(), other.end());
  Words lines;
  std::set_difference(one.begin(), one.end(), other.begin(), other.end(), std::back_inserter(lines));
  return lines;
}

void check_none(const Words& lines) {
  CAPTURE(lines);
  CHECK(lines.empty());
}

TEST_CASE("VisualVM finds in an exported HPROF what it finds in the JVM's own dump") {
  REQUIRE(fs::exists(kHeapLibrary));
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string mark = scratch / "run.reel@mark:ready";
  Process program(dumpable(jvm.record(scratch / "run.reel", {"--interval", "0"},
                                      kSmallJvm + Words{"Menagerie", std::to_string(jvm.major)})));
  REQUIRE(program.read_line() == "ready");
  const std::string core = gcore(program, scratch / "core");
  const std::string own = scratch / "own.hprof";
  run_expecting(0, {jvm.tool("jcmd"), std::to_string(program.pid()), "GC.heap_dump", own});
  REQUIRE(program.finish().status == 0);

  const std::string of_mark = scratch / "mark.hprof";
  const std::string of_core = scratch / "core.hprof";
  const std::string redacted = scratch / "redacted.hprof";
  const std::string with_dead = scratch / "all.hprof";
  run_expecting(0, heapreel({"export", mark, "--hprof", of_mark}));
  run_expecting(0, heapreel({"export", core, "--hprof", of_core + ".gz"}));
  run_expecting(0, {"gzip", "-d", of_core + ".gz"});
  run_expecting(0, heapreel({"export", mark, "--hprof", redacted, "--redact"}));
  run_expecting(0, heapreel({"export", core, "--hprof", with_dead, "--all"}));
  run_expecting(0, {default_jvm().tool("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", kHeapLibrary,
                    kDigestTool, "Menagerie", own, of_mark, of_core, redacted, with_dead});

  const Words counts = digest_of(own, "count ");
  CHECK(digest_of(own, "count Menagerie$Animal 100").size() == 1);
  CHECK_FALSE(digest_of(own, "count Menagerie$$Lambda").empty());
  CHECK(digest_of(own, "count Menagerie$Hidden").size() == (jvm.major >= 15 ? 1 : 0));
  CHECK(digest_of(own, "count Menagerie$HeldByVirtualThread 5").size() == (jvm.major >= 21 ? 1 : 0));
  CHECK(digest_of(own, "frame Menagerie.parkHolding(Menagerie.java:").size() == 1);
  for (const std::string& exported : {of_mark, of_core}) {
    CAPTURE(exported);
    check_none(only_in(digest_of(exported), digest_of(own)));
    check_none(only_in(only_in(digest_of(own), digest_of(own, "unrooted ")), digest_of(exported)));
    check_none(digest_of(exported, "unrooted "));
  }
  CHECK(digest_of(with_dead, "count Menagerie$Dead") == Words{"count Menagerie$Dead 30"});
  check_none(only_in(counts, digest_of(with_dead, "count ")));

  CHECK(digest_of(redacted, "count ") == counts);
  check_none(digest_of(redacted, "unrooted "));
  const std::string secret = jvm.major == 8 ? std::string("\0k\0e\0s\0t\0r\0e\0l", 14) : "kestrel";
  for (const std::string& value :
       {secret, std::string("\x11\x22\x33\x44\x55\x66\x77\x88"), std::string("\x3f\xc0\0\0\xbf", 5)}) {
    CHECK(contains(read_file(of_mark), value));
    CHECK_FALSE(contains(read_file(redacted), value));
  }
}

TEST_CASE("gdb reads an exported core at the heap's own addresses") {
  const Scratch scratch;
  Process shop(default_jvm().record(scratch / "run.reel", {"--interval", "0"}, kSmallJvm + Words{"Shop"}));
  for (const char* command : {"mark before", "change", "mark after"}) order(shop, command);
  REQUIRE(shop.finish().status == 0);

  const std::string core = scratch / "heap.core";
  for (const auto& [mark, timeout] : {std::pair("before", "30"), std::pair("after", "45")}) {
    const std::string state = scratch / "run.reel@mark:" + mark;
    run_expecting(0, heapreel({"export", state, "--core", core, "--force"}));
    // Its only int fills the gap after the 12-byte header.
    const std::string settings = ask({"objects", state, "Shop$Settings"})[0]["address"];
    const Outcome gdb = run_expecting(0, {"env", "DEBUGINFOD_URLS=", "gdb", "-batch", "-nx", "-c", core, "-ex",
                                          "print *(int *) (" + settings + " + 12)"});
    CAPTURE(gdb.out, gdb.err);
    CHECK(contains(gdb.out, std::string("$1 = ") + timeout + "\n"));
    const Json diff = ask({"diff", state, core});
    CHECK(diff["pages_compared"] == fs::file_size(core) / 4096 - 1);
    CHECK(diff["pages_changed"] == 0);
  }
  CHECK(fs::status(core).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  const auto refusal = [&](const Words& options) {
    return run_expecting(2, heapreel({"export", scratch / "run.reel"}) + options).err;
  };
  const std::string kept = read_file(core);
  CHECK(contains(refusal({"--hprof", core}), "--force"));
  CHECK(contains(refusal({}), "--hprof"));
  CHECK(contains(refusal({"--core", scratch / "other", "--redact"}), "--redact"));
  CHECK(contains(refusal({"--hprof", "/dev/full"}), "No space left"));
  CHECK(contains(refusal({"--hprof", scratch / "absent/heap.hprof"}), "No such file"));
  CHECK(read_file(core) == kept);
  CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 2);
}

}  // namespace
}  // namespace heapreel::test
