// Each local variable of a generated program, against its own printout.

#include <map>

#include "hotspot/stacks/random_chain.h"
#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

constexpr const char* kReelJar = HEAPREEL_BUILD_DIR "/share/heapreel/heapreel.jar";

// The class path of a chain that is compiled once.
std::string chain_classes(uint64_t seed, bool has_tables) {
  static const Scratch scratch;
  const std::string folder = scratch / (std::to_string(seed) + (has_tables ? "-named" : "-bare"));
  if (std::filesystem::create_directory(folder)) {
    write_file(folder + "/Chain.java", RandomChain(seed).source());
    run_expecting(0, {default_jvm().tool("javac"), "--release", "8", has_tables ? "-g" : "-g:lines,source", "-cp",
                      kReelJar, folder + "/Chain.java"});
  }
  return folder + ":" + kReelJar;
}

struct ChainRun {
  ChainRun(const Jvm& jvm, const std::string& classes, const Words& flags, const Words& arguments)
      : truth(Json::parse(
            run_expecting(0, jvm.record(reel, {"--interval", "0"},
                                        Words{"-Xmx32m", "-Xbatch", "-cp", classes, "-XX:CompileCommand=quiet",
                                              "-XX:CompileCommand=dontinline,Chain::pause"} +
                                            flags + Words{"Chain"} + arguments))
                .out)) {}

  // Those of m0, m1 and so on.
  Json frames(const std::string& mark, const std::string& thread) const {
    Json chain = Json::array();
    const Json found = item_with(ask({"threads", reel + "@mark:" + mark}), "name", thread);
    CHECK(found.at("missing").is_null());
    CHECK(found.at("marked") == (thread == "main"));
    for (const Json& frame : found.at("frames")) {
      const std::string method = frame.at("method");
      if (frame.at("class") == "Chain" && method.size() == 2) chain.push_back(frame);
    }
    REQUIRE(chain.size() == RandomChain::kMethods);
    return chain;
  }

  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Json truth;
};

struct Tally {
  int shown = 0;
  int discarded = 0;
  std::map<std::string, int> tiers;
};

Tally check_locals(const ChainRun& run, const std::string& mark, const std::string& thread) {
  Tally tally;
  for (const Json& frame : run.frames(mark, thread)) {
    ++tally.tiers[frame.at("tier")];
    for (const Json& local : frame.at("locals")) {
      const std::string name = local.at("name");
      CAPTURE(mark, frame.at("method"), frame.at("tier"), local);
      if (name == "this") continue;
      ++(local.at("discarded") ? tally.discarded : tally.shown);
      if (local.at("discarded")) {
        CHECK(local.at("value").is_null());
      } else if (local.at("declared_type") != "Chain$Cell") {
        CHECK(local.at("value") == run.truth.at(name));
      } else if (tally.shown % 3 == 0 || local.at("scalar_replaced")) {
        CHECK(value_at(run.reel + "@mark:" + mark, ("thread[\"" + thread + "\"].").append(name).append(".held")) ==
              run.truth.at(name));
      }
    }
  }
  return tally;
}

const Words kOnlyC1 = {"-XX:TieredStopAtLevel=1"};
const Words kOnlyC2 = {"-XX:-TieredCompilation", "-XX:CompileThreshold=2000"};

TEST_CASE("each local of code that C2 has compiled is right, or is shown as discarded", "[slow]") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  const uint64_t seed = (jvm.major + jvm.collector.size()) % 3;
  CAPTURE(jvm, seed);
  Tally tally = check_locals(ChainRun(jvm, chain_classes(seed, true), kOnlyC2, {"10000", "call"}), "here", "main");
  CHECK(tally.tiers["c2"] == RandomChain::kMethods);
  CHECK(tally.shown > 20);
  CHECK(tally.discarded > 5);
}

TEST_CASE("each local is right in the interpreter, in C1's code, and in frames that were deoptimised") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const uint64_t seed = jvm.major % 3;
  CAPTURE(jvm, seed);
  const std::string classes = chain_classes(seed, true);
  const Tally cold = check_locals(ChainRun(jvm, classes, {}, {"1", "call"}), "here", "main");
  CHECK(cold.shown > 70);
  CHECK(cold.discarded == 0);

  Tally quick = check_locals(ChainRun(jvm, classes, kOnlyC1, {"3000", "call"}), "here", "main");
  CHECK(quick.tiers["c1"] == RandomChain::kMethods);
  CHECK(quick.shown + quick.discarded == cold.shown);
  CHECK(quick.shown > 20);

  Tally rebuilt = check_locals(ChainRun(jvm, classes, kOnlyC2, {"10000", "trap"}), "here", "main");
  CHECK(rebuilt.tiers["interpreted"] > 0);
  CHECK(rebuilt.shown > 20);
}

TEST_CASE("without a variable table, locals are given by slot, with the types that the bytecodes prove") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const uint64_t seed = jvm.major % 3;
  CAPTURE(jvm, seed);
  const ChainRun named(jvm, chain_classes(seed, true), {}, {"1", "call"});
  const ChainRun bare(jvm, chain_classes(seed, false), {}, {"1", "call"});
  const Json with_names = named.frames("here", "main");
  const Json without = bare.frames("here", "main");
  for (size_t depth = 0; depth < with_names.size(); ++depth) {
    for (const Json& local : with_names[depth].at("locals")) {
      const Json same = item_with(without[depth].at("locals"), "slot", local.at("slot"));
      CAPTURE(depth, local, same);
      CHECK(same.at("name").is_null());
      const std::string type = local.at("declared_type");
      Json expected = local.at("value");
      if (same.at("type") == "int" && type == "boolean") expected = expected.get<bool>() ? 1 : 0;
      if (same.at("type") == "int" && type == "char") expected = static_cast<int>(expected.get<std::string>()[0]);
      CHECK(same.at(type.starts_with("Chain") ? "type" : "value") ==
            (type.starts_with("Chain") ? Json(type) : expected));
    }
  }
  const Json first = without[0].at("locals").back();
  CHECK(value_at(bare.reel + "@mark:here", "thread[\"main\"][3].local" + first.at("slot").dump()).type() ==
        (first.at("type").get<std::string>().starts_with("Chain") ? Json::value_t::object : first.at("value").type()));
}

TEST_CASE("a virtual thread that is not mounted has its frames and locals, also once it has been moved", "[slow]") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  if (jvm.major < 21) return;
  const uint64_t seed = (jvm.major + jvm.collector.size()) % 3;
  const bool is_compiled = GENERATE(false, true);
  CAPTURE(jvm, seed, is_compiled);
  const ChainRun run(jvm, chain_classes(seed, true), kOnlyC2, {is_compiled ? "10000" : "1", "virtual"});
  for (const char* mark : {"here", "moved", "later"}) {
    Tally tally = check_locals(run, mark, "walker");
    CHECK(tally.tiers[is_compiled ? "c2" : "interpreted"] == RandomChain::kMethods);
    CHECK(tally.shown > (is_compiled ? 15 : 70));
  }
}

}  // namespace
}  // namespace heapreel::test
