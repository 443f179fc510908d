// Clock states lack garbage, and nothing else.

#include <thread>

#include "format/read/recording.h"
#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// Eden holds all that the program makes, so that it is only collected on request.
const Words kLitter = {"-Xms600m", "-Xmx600m", "-Xmn400m", "Litter"};
constexpr uint64_t kLitterBytes = 20 << 20;

// Returns the number of a clock state that was cut after this call began.
uint64_t await_clock_state(const std::string& reel) {
  const auto epochs = [&] { return format::Recording(reel).epochs().size(); };
  // The next one may be cut already, and only waiting for its child.
  const uint64_t wanted = epochs() + 1;
  while (epochs() <= wanted) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return wanted;
}

uint64_t left_out_at(const std::string& reel, uint64_t epoch) {
  return ask({"epochs", reel}).at(epoch).at("left_out_bytes");
}

// A cut in the middle of the work can leave too little on either side of it to be worth a search.
uint64_t litter_until_left_out(Process& program, const std::string& reel, uint64_t bytes) {
  for (int round = 0; round < 12; ++round) {
    program.converse("litter");
    const uint64_t epoch = await_clock_state(reel);
    if (left_out_at(reel, epoch) >= bytes) return epoch;
  }
  throw std::runtime_error("too little garbage was left out");
}

void check_against_dump(const Jvm& jvm, const Words& flags) {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process program(jvm.record(reel, {"--interval", "300ms"}, flags + kLitter));
  program.converse("collect");
  const Words jcmd = {jvm.tool("jcmd"), std::to_string(program.pid())};
  // The first attach makes objects of its own.
  run_expecting(0, jcmd + Words{"VM.version"});
  litter_until_left_out(program, reel, 2 * kLitterBytes);
  // With -all the JVM does not collect first, so the addresses stay those of the state.
  run_expecting(0, jcmd + Words{"GC.heap_dump", "-all", scratch / "truth.hprof"});
  const uint64_t epoch = await_clock_state(reel);
  CHECK(program.finish().err.empty());

  REQUIRE(left_out_at(reel, epoch) >= 2 * kLitterBytes);
  ask({"export", reel + "@" + std::to_string(epoch), "--all", "--hprof", scratch / "state.hprof"});
  const Words compare = {HEAPREEL_SOURCE_DIR "/tests/snapshot/compare-dumps", scratch / "truth.hprof",
                         scratch / "state.hprof"};
  const Json verdict = Json::parse(run_expecting(0, compare).out);
  CHECK(verdict["problems"] == Json::array());
  CHECK(verdict["compared"]["Litter$Finalizable"] >= 100);
  CHECK(verdict["compared"]["Litter$Kept"] >= 1500);
  CHECK(ask({"verify", reel, "--heap"})["ok"] == true);
  // As one would be if a child needed memory that it had let go of.
  for (const Json& each : ask({"epochs", reel})) CHECK(each["lost_cuts"] == 0);
}

TEST_CASE("a clock state holds every object that the JVM's own dump reaches", "[slow]") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  check_against_dump(jvm, {});
}

TEST_CASE("garbage is told from live objects in every layout of them", "[slow]") {
  const Jvm jvm = each_jdk().back();
  const Words flags = GENERATE(Words{"-XX:-UseCompressedOops"}, Words{"-XX:HeapBaseMinAddress=40g"},
                               Words{"-XX:ObjectAlignmentInBytes=32"}, Words{"-XX:-UseTLAB"},
                               Words{"-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseCompactObjectHeaders"});
  CAPTURE(jvm, flags);
  check_against_dump(jvm, flags);
}

TEST_CASE("commands say what a clock state lacks, and a mark has it all") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process program(default_jvm().record(reel, {"--interval", "300ms"}, kLitter));
  const uint64_t epoch = litter_until_left_out(program, reel, kLitterBytes);
  const uint64_t scraps = std::stoull(program.converse("whole"));
  CHECK(program.finish().err.empty());
  const std::string clock = reel + "@" + std::to_string(epoch);
  const std::string mark = reel + "@mark:whole";

  CHECK(ask({"epochs", reel}).back()["left_out_bytes"] == 0);
  const Json all = ask({"objects", mark, "Litter$Scrap", "--all"});
  REQUIRE(all.size() == scraps);
  const Json kept = ask({"objects", clock, "Litter$Scrap", "--all"});
  CHECK(kept.size() < scraps / 2);
  std::string address;
  for (size_t index = all.size() / 2; address.empty() || !item_with(kept, "address", address).is_null(); ++index)
    address = all.at(index)["address"];

  CHECK(ask({"get", mark, address})["type"] == "Litter$Scrap");
  CHECK(contains(refusal({"get", clock, address}), "left out"));
  CHECK(contains(refusal({"get", clock, address + ".bytes"}), "left out"));
  CHECK(contains(refusal({"read", clock, address, "8"}), "--exact"));
  CHECK(contains(run_expecting(0, heapreel({"refs", clock, address})).out, "left out"));
  for (const Words& command : {Words{"refs", clock, address}, Words{"histogram", clock, "--all"},
                               Words{"objects", clock, "Litter$Scrap", "--all"},
                               Words{"export", clock, "--all", "--hprof", scratch / "all.hprof"},
                               Words{"export", clock, "--core", scratch / "core"}}) {
    CAPTURE(command);
    const std::string notice = run_expecting(0, heapreel(command)).err;
    CHECK(contains(notice, "of garbage"));
    CHECK(!contains(notice, "no readable objects"));
  }
  CHECK(run_expecting(0, heapreel({"histogram", mark, "--all"})).err.empty());

  // Garbage that a mark brings back is no change, and was not born then.
  const Json pages = Json::parse(run(heapreel({"diff", clock, mark, "--pages", "--json"})).out);
  CHECK(pages["pages_changed"] < 200);
  CHECK(contains(pages["missing"].at(0)["reason"], "left out"));
  for (const Json& entry : ask({"history", reel, "Litter$Scrap.bytes"})) REQUIRE(entry["epoch"] <= epoch);
}

TEST_CASE("an exact recording keeps its garbage") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process program(default_jvm().record(reel, {"--interval", "300ms", "--exact"}, kLitter));
  const uint64_t scraps = std::stoull(program.converse("litter"));
  const uint64_t epoch = await_clock_state(reel);
  program.finish();
  CHECK(ask({"objects", reel + "@" + std::to_string(epoch), "Litter$Scrap", "--all"}).size() == scraps);
}

}  // namespace
}  // namespace heapreel::test
