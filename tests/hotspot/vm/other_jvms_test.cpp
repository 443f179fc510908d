// JVMs that are not as usual: other layouts, other vendors' changes, and releases that heapreel does not know.

#include <fmt/format.h>

#include "analysis/state/open_state.h"
#include "hotspot/objects/heap_walk.h"
#include "support/answers.h"
#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {
namespace {

// See impostor.cpp.
std::string posing_as(const std::string& changes) {
  return "-agentpath:" HEAPREEL_BUILD_DIR "/tests/libtest_impostor.so=" + changes;
}

// With G1. None if it is not installed or not selected.
std::vector<Jvm> only_jdk(int major) {
  std::vector<Jvm> jdks = each_jdk();
  std::erase_if(jdks, [&](const Jvm& jvm) { return jvm.major != major; });
  for (Jvm& jvm : jdks) jvm.collector = "G1";
  return jdks;
}

struct OddRun {
  Outcome record(const Jvm& jvm, const Words& flags) const {
    return run_expecting(0, jvm.record(reel, {"--force", "--interval", "0", "--exact"},
                                       flags + Words{"-Xmx64m", "-Xmn16m", "NewbornLink"}));
  }

  void check_refusal(const Jvm& jvm, const Words& flags, int major, const std::string& cause) const {
    CAPTURE(jvm, flags);
    const Outcome outcome = run_expecting(0, jvm.record(reel, {}, flags + Words{"-Xmx64m", "Puppet", "mark x"}));
    CAPTURE(outcome.err);
    CHECK(outcome.out == "marked\n");
    CHECK(outcome.err.starts_with(fmt::format("heapreel: not recording: this JVM (JDK {}, HotSpot ", major)));
    CHECK(contains(outcome.err, "is not supported: " + cause));
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    CHECK_FALSE(std::filesystem::exists(reel + "/index"));
  }

  // Every byte of every space is an object or a known gap.
  void check_heap_is_walkable() const {
    const auto state = analysis::open_state(reel + "@mark:after");
    CHECK(hotspot::walk_heap(state->objects(), nullptr, [](const hotspot::Object&) {}).empty());
  }

  // The new array was followed through a young collection.
  void check_recording() const {
    CHECK(value_at(reel + "@mark:after", "NewbornLink.SLOTS[2048][0]") == 7);
    const Json change = ask({"history", reel, "NewbornLink.SLOTS[2048]"}).back();
    CAPTURE(change);
    REQUIRE(change["certainty"] == "first-touch");
    CHECK(change["writer"]["frames"][0]["line"] == line_labelled("NewbornLink.java", "link"));
    check_heap_is_walkable();
  }

  Scratch scratch;
  std::string reel = scratch / "run.reel";
};

TEST_CASE_METHOD(OddRun, "each size of object header is recorded and read") {
  const auto [major, flags] = GENERATE(table<int, Words>({
      {24, {"-XX:+UnlockExperimentalVMOptions", "-XX:+UseCompactObjectHeaders"}},
      {25, {"-XX:-UseCompressedClassPointers", "-Xshare:off"}},
      {26, {"-XX:+UseCompactObjectHeaders"}},
      {26, {"-XX:-UseCompressedClassPointers", "-Xshare:off"}},
      {27, {"-XX:-UseCompactObjectHeaders"}},
      {27, {"-XX:-UseCompressedOops"}},
  }));
  for (const Jvm& jvm : all_jvms()) {
    if (jvm.major != major) continue;
    CAPTURE(jvm, flags);
    CHECK_FALSE(contains(record(jvm, flags).err, "heapreel"));
    check_recording();
  }
}

TEST_CASE_METHOD(OddRun, "a heap is walked past buffers whose ends a sampling profiler has lowered") {
  for (const Jvm& jvm : each_jdk()) {
    if (jvm.major < 11) continue;
    CAPTURE(jvm);
    CHECK(record(jvm, {posing_as("sample")}).err.empty());
    check_recording();
  }
}

TEST_CASE_METHOD(OddRun, "the type of JDK 8's regions is found where Dragonwell has it, and is never guessed") {
  for (const Jvm& jvm : only_jdk(8)) {
    check_refusal(jvm, {posing_as("G1OffsetTableContigSpace+40")}, 8, "the type of G1's regions cannot be found");
    // A base class that seems a word shorter puts the type a word further from it.
    CHECK(record(jvm, {posing_as("G1OffsetTableContigSpace+-8")}).err.empty());
    check_recording();
  }
}

TEST_CASE_METHOD(OddRun, "a JVM that fails a check at start-up is refused by name, and runs on", "[slow]") {
  for (const Jvm& jvm : only_jdk(17)) {
    for (const auto& [change, what] : {std::pair("Klass::_java_mirror+8", "classes"),
                                       {"JavaThread::_threadObj+8", "threads"},
                                       {"Klass::_layout_helper+4", "classes"},
                                       {"InstanceKlass::_fields+8", "arrays and strings"},
                                       {"markWord::hash_shift+3", "fields and headers"},
                                       {"HeapRegion::_type+4", "heap spaces"},
                                       {"ThreadLocalAllocBuffer::_top+-8", "allocation buffers"},
                                       {"JavaFrameAnchor::_last_Java_fp+-8", "stack frames"},
                                       {"ConstantPoolCacheEntry+8", "stack frames"}}) {
      check_refusal(jvm, {posing_as(change)}, 17, fmt::format("its {} are not laid out as expected", what));
    }
    // Without the archive, start-up runs long enough to compile methods.
    const std::string moved_metadata = "nmethod::_metadata_offset+8";
    check_refusal(jvm, {posing_as(moved_metadata), "-Xshare:off", "-Xbatch"}, 17, "its compiled methods are not");
    check_refusal(jvm, {posing_as("jdk=18," + moved_metadata)}, 18, "its compiled frames are not");
    // Line tables are packed differently there.
    check_refusal(jvm, {posing_as("jdk=20")}, 20, "its stack frames are not");
  }
}

TEST_CASE_METHOD(OddRun, "the check at start-up passes in every mode of running, and prints nothing") {
  const Jvm jvm = default_jvm();
  for (const Words& flags : {Words{"-Xint"},
                             {"-Xcomp", "-XX:TieredStopAtLevel=1"},
                             {"-XX:-UseTLAB"},
                             {"-Xcheck:jni", "-Xshare:off"},
                             {"-XX:ArchiveClassesAtExit=" + scratch / "classes.jsa"}}) {
    CAPTURE(flags);
    const Outcome outcome = run_expecting(0, jvm.record(reel, {"--force"}, flags + Words{"Puppet", "mark x"}));
    CHECK_FALSE(contains(outcome.out + outcome.err, "eapreel:"));
    CHECK_FALSE(contains(outcome.out + outcome.err, "Probe"));
    CHECK_FALSE(contains(outcome.out + outcome.err, "WARNING"));
    CHECK(epochs_of_marks(reel).contains("x"));
  }
}

TEST_CASE_METHOD(OddRun, "an untested release that passes the checks is recorded, and no move is taken on trust") {
  for (const Jvm& jvm : only_jdk(17)) {
    const std::string said = record(jvm, {posing_as("jdk=18")}).err;
    CHECK(said.starts_with("heapreel: JDK 18 is not a tested release"));
    CHECK(std::ranges::count(said, '\n') == 1);
    CHECK(value_at(reel + "@mark:after", "NewbornLink.SLOTS[2048][0]") == 7);
    const Json frames = item_with(ask({"threads", reel + "@mark:after"}), "name", "main").at("frames");
    CHECK(frames.back().at("method") == "main");
    const auto state = analysis::open_state(reel + "@mark:after");
    CHECK(state->timeline()->relocations(state->epoch())->loses_objects());
    CHECK_FALSE(state->timeline()->recording().entry(state->epoch()).has(format::Stream::kMoves));

    // doctor takes no agent from the command, so a script must add it.
    write_file(scratch / "java", "#!/bin/sh\nexec '" + jvm.tool("java") + "' '" + posing_as("jdk=18") + "' \"$@\"\n");
    std::filesystem::permissions(scratch / "java", std::filesystem::perms::owner_all);
    const Json findings = Json::parse(run(heapreel({"doctor", "--json", "--", scratch / "java"})).out).at("checks");
    CHECK(item_with(findings, "name", "jvm").at("status") == "warning");
  }
}

TEST_CASE_METHOD(OddRun, "a core of an untested release is read only if it passes the checks") {
  for (const Jvm& jvm : only_jdk(17)) {
    const auto core_of = [&](const std::string& changes) {
      Process program(dumpable(jvm.java(kSmallJvm + Words{posing_as(changes), "Overtaken"})));
      REQUIRE(program.read_line() == "waiting");
      return gcore(program, scratch / "core");
    };
    CHECK(value_at(core_of("jdk=18"), "java.lang.Long.MAX_VALUE") == INT64_MAX);
    CHECK(contains(refusal({"threads", core_of("jdk=18,Klass::_java_mirror+8")}), "this JVM (JDK 18, HotSpot 17"));
  }
}

TEST_CASE_METHOD(OddRun, "a caught OutOfMemoryError adds nothing to the program's output, on any JDK") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Outcome outcome = run_expecting(0, jvm.record(reel, {}, {"-Xmx32m", "Glutton"}));
  CHECK(outcome.out == "caught\n");
  CHECK(outcome.err.empty());
  CHECK(item_with(ask({"epochs", reel}), "cause", "out-of-memory").is_object());
}

}  // namespace
}  // namespace heapreel::test
