#include <fmt/format.h>

#include <set>
#include <sstream>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// A recording of Zoo, and what the program and jcmd said.
struct Zoo {
  Zoo(const Jvm& jvm, const Words& flags) : major(jvm.major) {
    Process process(jvm.record(reel, {"--interval", "0"}, flags + Words{"Zoo"}));
    for (std::string line = process.read_line(); line != "ready"; line = process.read_line()) printed.push_back(line);
    jcmd_histogram = run_expecting(0, {jvm.tool("jcmd"), std::to_string(process.pid()), "GC.class_histogram"}).out;
    REQUIRE(process.finish().status == 0);
  }

  Json get(const std::string& path) const { return value_at(state, "Zoo." + path); }

  std::string only(const std::string& type, const Words& options = {}) const {
    const Json found = ask(Words{"objects", state, "Zoo$" + type} + options);
    REQUIRE(found.size() == 1);
    return found[0].at("address");
  }

  int major;
  Scratch scratch;
  std::string reel = scratch / "run.reel";
  std::string state = reel + "@mark:full";
  Words printed;
  std::string jcmd_histogram;
};

void check_plain_values(const Zoo& run) {
  CHECK(run.get("BOXES") == Json::array({true, "x", -1, -2, -3, INT64_MIN, 0.1, "NaN", "LARGE"}));
  CHECK(run.get("LIST") == Json::array({"zero", nullptr, "日本"}));
  CHECK(run.get("LIST[2]") == "日本");
  CHECK(run.get("HOSTILE") == std::string("\x1b[2J\n\"\0\xe2\x80\xae", 10));  // NOLINT(misc-misleading-bidirectional)
  CHECK(run.get("HUMONGOUS[399999]") == 99);
  CHECK(run.get("HUMONGOUS.length") == 400000);
  CHECK(run.get("BIRD.legs") == 2);
  CHECK(run.get("BIRD.super.legs") == 4);
  CHECK(run.get("Bird.population") == 7);

  const Json lambda = ask({"get", run.state, "Zoo.lambda"});
  CHECK(lambda.at("value") == Json{{"arg$1", 3}});
  // Before hidden classes, the suffix was not part of the name that the VM keeps.
  const std::string name = run.printed.at(3);
  CHECK(lambda.at("type") == (run.major >= 15 ? name : name.substr(0, name.find('/'))));
}

void check_maps(const Zoo& run) {
  const Words maps = {"HASHED", "LINKED", "CONCURRENT"};
  for (size_t index = 0; index < maps.size(); ++index) {
    CAPTURE(maps[index]);
    Words keys;
    for (const Json& entry : run.get(maps[index])) {
      keys.push_back(entry.at("key").is_string() ? entry["key"].get<std::string>() : entry["key"].dump());
    }
    CHECK(fmt::format("[{}]", fmt::join(keys, ", ")) == run.printed.at(index));
    CHECK(run.get(maps[index] + "[\"BBAaBBAa\"]") == 10);
    CHECK(run.get(maps[index] + R"(["a\"]b"].legs)") == 2);
  }
  CHECK(run.get("HASHED[59]") == "n59");
  CHECK(run.get("CONCURRENT[-5000000000]") == "long");
  CHECK(run.get("LINKED[SMALL]") == "enum");
}

void check_histogram(const Zoo& run) {
  using Rows = std::multiset<std::tuple<std::string, uint64_t, uint64_t>>;
  const auto without_suffix = [](const std::string& name) { return name.substr(0, name.find('/')); };
  Rows expected;
  std::istringstream lines(run.jcmd_histogram);
  for (std::string line; std::getline(lines, line);) {
    std::string rank;
    std::string name;
    uint64_t count = 0;
    uint64_t bytes = 0;
    std::istringstream(line) >> rank >> count >> bytes >> name;
    if (name.starts_with("[L")) name = name.substr(2, name.size() - 3) + "[]";
    if (name.starts_with("Zoo")) expected.emplace(without_suffix(name), count, bytes);
  }
  Rows found;
  for (const Json& row : ask({"histogram", run.state})) {
    const std::string name = row.at("class");
    if (name.starts_with("Zoo")) found.emplace(without_suffix(name), row.at("count"), row.at("bytes"));
  }
  CHECK(expected.size() >= 10);
  CHECK(found == expected);

  const Outcome all = run_expecting(0, heapreel({"histogram", run.state, "--all", "--json"}));
  CHECK(item_with(Json::parse(all.out), "class", "Zoo$Dead").at("count") == 1);
  // G1 may leave dead objects of unloaded classes, but nothing is unloaded here.
  CHECK(all.err.empty());
}

void check_interfaces(const Zoo& run) {
  const auto includes = [&](const Json& found, const std::string& path) {
    return item_with(found, "address", ask({"get", run.state, path}).at("address")).is_object();
  };
  const Json maps = ask({"objects", run.state, "java.util.Map", "--subclasses"});
  for (const char* path : {"Zoo.HASHED", "Zoo.LINKED", "Zoo.CONCURRENT"}) CHECK(includes(maps, path));
  CHECK_FALSE(includes(maps, "Zoo.LIST"));
  // No list names Iterable itself.
  CHECK(includes(ask({"objects", run.state, "java.lang.Iterable"}), "Zoo.LIST"));
  CHECK(includes(ask({"objects", run.state, "IntSupplier"}), "Zoo.lambda"));
}

void check_roots(const Zoo& run) {
  const Json by_static = ask({"why", run.state, run.only("InStatic")}).at("chain");
  REQUIRE(by_static.size() == 3);
  CHECK(by_static[0].at("root") == "static");
  CHECK(by_static[0].at("field") == "BIRD");
  CHECK(by_static[1].at("field") == "prey");
  CHECK(by_static[2].at("field") == "[1]");

  const Json by_local = ask({"why", run.state, run.only("InLocal")}).at("chain");
  REQUIRE(by_local.size() == 1);
  CHECK(by_local[0].at("root") == "stack-local");
  CHECK(by_local[0].at("thread") == "keeper é");
  CHECK(by_local[0].at("frame").at("method") == "park");

  CHECK(ask({"why", run.state, run.only("InJniGlobal")}).at("root") == "jni-global");
  for (const auto& [path, kind] : {std::pair("weak", "weak"), {"soft", "soft"}}) {
    const Json held = ask({"why", run.state, fmt::format("Zoo.{}.referent", path)});
    CHECK(held.at("chain").empty());
    CHECK(contains(held.at("note"), kind));
  }
}

void check_referrers(const Zoo& run) {
  const std::string target = run.only("InStatic");
  const Json direct = ask({"refs", run.state, target});
  CHECK(direct.size() == 2);
  const Json element = item_with(direct, "field", "[1]");
  CHECK(element.at("owner") == ask({"get", run.state, "Zoo.BIRD.prey"}).at("address"));
  CHECK(element.at("owner_class") == "java.lang.Object[]");
  CHECK(item_with(direct, "field", "referent").at("strength") == "weak");
  CHECK(ask({"refs", run.state, fmt::format("{:#x}", number_of(target) + 5)}) == direct);
  CHECK(item_with(ask({"refs", run.state, target, "--depth", "3"}), "field", "BIRD").at("depth") == 3);
}

void check_threads(const Zoo& run, const std::string& state) {
  const Json threads = ask({"threads", state});
  const Json frame = item_with(item_with(threads, "name", "keeper é").at("frames"), "class", "Zoo");
  CHECK(frame.at("line") == line_labelled("Zoo.java", "parked"));
  CHECK(item_with(frame.at("objects"), "slot", 0).at("type") == "Zoo$InLocal");
  if (run.major < 21) return;
  const Json dreamer = item_with(threads, "name", "dreamer");
  CAPTURE(state, dreamer);
  CHECK(item_with(dreamer.at("objects"), "type", "Zoo$InVirtualThread").is_object());
  CHECK(dreamer.at("missing").is_null());
  CHECK(item_with(item_with(dreamer.at("frames"), "class", "Zoo").at("locals"), "type", "Zoo$InVirtualThread")
            .is_object());
}

// With no JDK, no environment and no file of the original left to find.
void check_moved_recording(const Zoo& run) {
  const std::vector<Words> questions = {
      {"get", "Zoo", "--depth", "2"}, {"histogram"}, {"threads"}, {"why", "Zoo.BIRD.prey"}};
  const auto answers = [&](const Words& prefix, const std::string& state) {
    Words all;
    for (Words question : questions) {
      question.insert(question.begin() + 1, state);
      all.push_back(run_expecting(0, prefix + heapreel(question)).out);
    }
    return all;
  };
  const Words original = answers({}, run.state);
  const Scratch elsewhere;
  std::filesystem::rename(run.reel, elsewhere / "moved");
  CHECK(answers({"env", "-i", "PATH=/nonexistent"}, elsewhere / "moved@mark:full") == original);
}

TEST_CASE("objects, roots and threads are decoded from the recording alone") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Zoo run(jvm, {"-Xmx128m"});
  check_plain_values(run);
  check_maps(run);
  check_histogram(run);
  check_roots(run);
  check_interfaces(run);
  check_referrers(run);
  check_threads(run, run.reel + "@mark:young");
  check_threads(run, run.state);
  check_threads(run, run.reel + "@last");
  check_moved_recording(run);
}

TEST_CASE("every layout of references and headers is decoded") {
  const auto [major, flags] = GENERATE(table<int, Words>({
      {8, {"-Xmx128m", "-XX:-UseCompressedOops"}},
      {11, {"-Xmx128m", "-XX:HeapBaseMinAddress=8g"}},
      {17, {"-Xmx128m", "-XX:HeapBaseMinAddress=64g", "-XX:ObjectAlignmentInBytes=16"}},
      {21, {"-Xmx128m", "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-Xshare:off"}},
      {25, {"-Xmx128m", "-XX:+UseCompactObjectHeaders"}},
      {25, {"-Xmx128m", "-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops"}},
  }));
  for (const Jvm& jvm : each_jdk()) {
    if (jvm.major != major) continue;
    CAPTURE(jvm, flags);
    const Zoo run(jvm, flags);
    check_plain_values(run);
    check_maps(run);
    check_histogram(run);
    check_roots(run);
    check_threads(run, run.state);
    CHECK(ask({"verify", run.reel, "--heap"}).at("ok") == true);
  }
}

TEST_CASE("wrong names get the nearest ones, and text from the heap stays text") {
  const Zoo run(default_jvm(), {"-Xmx128m"});
  const auto refused = [&](const std::string& path) { return refusal({"get", run.state, path}); };
  CHECK(contains(refused("Zooo.BIRD"), "did you mean Zoo"));
  CHECK(contains(refused("Zoo.BRID"), "did you mean BIRD?"));
  CHECK(contains(refused("Zoo.BIRD.pray"), "did you mean prey?"));
  CHECK(contains(refused("Zoo.LIST[3]"), "the length is 3"));
  CHECK(contains(refused("Zoo.LIST[1].hash"), "Zoo.LIST[1] is null"));
  CHECK(contains(refused("Zoo.HASHED[\"absent\"]"), "no such key"));
  CHECK(contains(refused("0x10"), "no object starts at 0x10"));
  CHECK(contains(refusal({"objects", run.state, "HashMapp"}), "java.util.HashMap"));
  CHECK(run_expecting(0, heapreel({"get", run.state, "Zoo.HOSTILE"})).out == "\"\\u001b[2J\\n\\\"\\u0000\\u202e\"\n");

  // One name under two loaders: the refusal gives each class's address, which starts a path.
  const std::string ambiguous = refused("Zoo$Twin.generation");
  std::set<Json> generations;
  for (size_t at = ambiguous.find(" at 0x"); at != std::string::npos; at = ambiguous.find(" at 0x", at + 1)) {
    generations.insert(value_at(run.state, ambiguous.substr(at + 4, ambiguous.find(',', at) - at - 4) + ".generation"));
  }
  CHECK(generations == std::set<Json>{0, 1});

  std::string path = "Zoo.chain";
  for (int link = 1; link < 1000; ++link) path += ".next";
  const Json chain = ask({"why", run.state, path}).at("chain");
  CHECK(chain.size() == 200);
  CHECK(chain.at(100).at("skipped_before") == 800);
}

TEST_CASE("histogram states the bytes by which it falls short of jcmd's") {
  const Zoo run(default_jvm(), {"-Xmx128m"});
  // The last state follows jcmd's collection.
  const Outcome reachable = run_expecting(0, heapreel({"histogram", run.reel + "@last", "--json"}));
  const auto bytes_in = [](const Json& rows) {
    uint64_t bytes = 0;
    for (const Json& row : rows) bytes += row.at("bytes").get<uint64_t>();
    return bytes;
  };
  const uint64_t counted = bytes_in(Json::parse(reachable.out));
  const uint64_t stated = std::stoull(reachable.err.substr(reachable.err.find(' ')));
  const uint64_t by_jcmd = std::stoull(run.jcmd_histogram.substr(run.jcmd_histogram.rfind(' ')));
  CHECK(counted + stated == bytes_in(ask({"histogram", run.reel + "@last", "--all"})));
  CHECK(counted + stated >= by_jcmd);
  CHECK(contains(run_expecting(0, heapreel({"histogram", run.reel + "@last"})).out,
                 fmt::format("{} more bytes", stated)));
}

TEST_CASE("a command that is given no time names the state that it took") {
  const Zoo run(default_jvm(), {"-Xmx128m"});
  const std::string last = fmt::format("{}@{}", run.reel, ask({"epochs", run.reel}).back().at("epoch").dump());
  const std::string bird = ask({"get", last, "Zoo.BIRD"}).at("address");
  for (const Words& question : std::vector<Words>{{"objects", "Zoo$Bird"},
                                                  {"histogram"},
                                                  {"get", "Zoo.BIRD"},
                                                  {"why", bird},
                                                  {"refs", bird},
                                                  {"threads"},
                                                  {"read", bird, "8"}}) {
    CAPTURE(question);
    const auto answer = [&](const std::string& state) {
      Words words = question + Words{"--json"};
      words.insert(words.begin() + 1, state);
      return run_expecting(0, heapreel(words));
    };
    const Outcome without = answer(run.reel);
    const Outcome with = answer(last);
    CHECK(without.out == with.out);
    CHECK(contains(without.err, last + ", the last state"));
    CHECK(contains(without.err, "shutdown hooks"));
    CHECK_FALSE(contains(with.err, "the last state"));
  }
  CHECK(run_expecting(0, heapreel({"history", run.reel, "Zoo.BIRD.legs"})).err.empty());
}

TEST_CASE("objects refuses an interface where the recording does not say what implements it") {
  CHECK(contains(refusal({"objects", HEAPREEL_SOURCE_DIR "/tests/recordings/v1/g1/run.reel", "java.util.Map"}),
                 "does not say which classes implement it"));
}

TEST_CASE("threads shows an object that the JIT has scalar replaced") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  run_expecting(0, jvm.record(reel, {"--interval", "0"},
                              {"-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=dontinline,Escapee::pause",
                               "-XX:CompileCommand=exclude,Escapee::main", "Escapee"}));
  const std::string state = reel + "@mark:inside";
  const Json frame = item_with(item_with(ask({"threads", state}), "name", "main").at("frames"), "method", "compute");
  CAPTURE(frame);
  const Json point = item_with(frame.at("objects"), "type", "Escapee$Point");
  REQUIRE(point.is_object());
  // From JDK 16 on, the VM builds the object for a mark.
  CHECK(point.at("scalar_replaced") == (jvm.major < 16));
  const Json fields = point.contains("address") ? value_at(state, point["address"]) : point.at("value");
  CHECK(fields == Json{{"x", -7}, {"y", -21}, {"label", "escaped"}});
}

}  // namespace
}  // namespace heapreel::test
