// Which tests leave static state changed, in real runs of JUnit and TestNG.

#include <set>

#include "analysis/pollution/suite.h"
#include "support/catch.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

bool has_frameworks() {
  return machine_can("run JUnit 5 and TestNG",
                     {"ls", "/usr/share/java/junit-platform-console.jar", "/usr/share/java/testng.jar"});
}

// Each as "TEST PATH".
std::set<std::string> blames_in(const Json& found) {
  std::set<std::string> blames;
  for (const Json& each : found)
    blames.insert(each.at("test").get<std::string>() + " " + each.at("path").get<std::string>());
  return blames;
}

const Suite::Tests kThreePolluters = {{"field", "Fixtures.timeout = 0;"},
                                      {"deep", "Fixtures.REGIONS.get(\"eu\").get(\"c7\").balance = -1;"},
                                      {"property", "System.setProperty(\"shop.mode\", \"test\");"}};

void check_three_polluters(const Jvm& jvm, const Suite& suite, size_t count) {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  CHECK_FALSE(contains(suite.record(jvm, reel).err, "heapreel"));
  const Words marks = all_marks(reel);
  REQUIRE(marks.size() == 2 * count);
  for (size_t index = 0; index < marks.size(); index += 2)
    CHECK("after:" + marks[index].substr(std::string("before:").size()) == marks[index + 1]);

  const Json found = ask({"pollution", reel});
  CAPTURE(found);
  CHECK(blames_in(found) == std::set<std::string>{"Suite.field Fixtures.timeout",
                                                  "Suite.deep Fixtures.REGIONS[\"eu\"][\"c7\"].balance",
                                                  "Suite.property java.lang.System.props[\"shop.mode\"]"});
  for (const Json& each : found) {
    const std::string test = each.at("test");
    CHECK(value_at((reel + "@mark:after:").append(test), each.at("path")) == each.at("after"));
    const auto polluter =
        std::ranges::find(kThreePolluters, test.substr(test.find('.') + 1), &Suite::Tests::value_type::first);
    if (each.at("writer").is_null() || polluter == kThreePolluters.end()) continue;
    CHECK(item_with(each.at("writer").at("frames"), "class", "Suite").at("line") ==
          Suite::line_of(polluter - kThreePolluters.begin()));
  }
  CHECK(item_with(found, "test", "Suite.field").at("before") == 30);
}

Suite::Tests with_three_polluters(size_t count) {
  Suite::Tests tests = kThreePolluters;
  std::ranges::copy(innocent_tests(count - tests.size(), count), std::back_inserter(tests));
  return tests;
}

TEST_CASE("among 500 tests, pollution names the three polluters and no other", "[slow]") {
  if (!has_frameworks()) return;
  static const Suite junit4(kFrameworks[0], with_three_polluters(500));
  static const Suite junit5(kFrameworks[1], with_three_polluters(500));
  static const Suite testng(kFrameworks[2], with_three_polluters(500));
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  if (jvm.major != 8 && jvm.major != 17 && jvm.major != 25) return;
  // Each framework meets each JDK and each collector.
  const int turn = (jvm.major / 8 + (jvm.collector == "G1" ? 0 : jvm.collector == "Serial" ? 1 : 2)) % 3;
  CAPTURE(jvm, kFrameworks[turn].name);
  check_three_polluters(jvm, turn == 0 ? junit4 : turn == 1 ? junit5 : testng, 500);
}

TEST_CASE("each kind of leftover is found, with what it was before") {
  if (!has_frameworks()) return;
  const std::vector<std::array<std::string, 3>> cases = {
      {"late", "Fixtures.Late.retries = 9;", "Fixtures$Late.retries"},
      {"bare", "Fixtures.Bare.verbose = true;", "Fixtures$Bare.verbose"},
      {"constant", "Fixtures.Mode.ONLY.level = 2;", "Fixtures$Mode.ONLY.level"},
      {"removed", "Fixtures.SORTED.remove(98);", "Fixtures.SORTED[98]"},
      {"added", "Fixtures.REGIONS.put(\"a\\\"b\", null);", R"(Fixtures.REGIONS["a\"b"])"},
      {"listener", "Fixtures.LISTENERS.add(\"mine\");", "Fixtures.LISTENERS[0]"},
      {"counter", "Fixtures.OPEN.incrementAndGet();", "Fixtures.OPEN"},
      {"element", "Fixtures.TOTALS[4000] = 1;", "Fixtures.TOTALS[4000]"},
      {"user", "Fixtures.USER.set(\"root\");", "Fixtures.USER[\"main\"]"},
      {"collected", "Fixtures.name = \"other\"; System.gc();", "Fixtures.name"},
      {"locale", "Locale.setDefault(Locale.ITALY);", "java.util.Locale.defaultLocale"},
      {"zone", "TimeZone.setDefault(TimeZone.getTimeZone(\"Asia/Seoul\"));", "java.util.TimeZone.defaultTimeZone"},
      {"stream", "System.setIn(new java.io.ByteArrayInputStream(new byte[0]));", "java.lang.System.in"}};
  Suite::Tests tests;
  std::set<std::string> expected;
  for (const auto& [name, body, path] : cases) {
    tests.emplace_back(name, body);
    expected.insert(("Suite." + name + " ").append(path));
  }
  static const Suite suite(kFrameworks[0], tests);
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  suite.record(jvm, reel);
  const Json found = ask({"pollution", reel});
  CHECK(blames_in(found) == expected);
  CHECK(item_with(found, "test", "Suite.late").at("before") == 3);
  CHECK(item_with(found, "test", "Suite.locale").at("after") == "it_IT");
  CHECK(item_with(found, "test", "Suite.zone").at("after") == "Asia/Seoul");
  CHECK(item_with(found, "test", "Suite.removed").at("change") == "removed");
  CHECK(item_with(found, "test", "Suite.element").at("writer").at("frames")[0].at("line") == Suite::line_of(7));

  const std::set<std::string> all = blames_in(ask({"pollution", reel, "--all"}));
  CHECK(all.contains("Suite.late Fixtures$Late.NAMES"));
  CHECK(all.contains("Suite.bare Fixtures$Bare.verbose"));
}

TEST_CASE("tests that overlap in time are not blamed") {
  if (!has_frameworks()) return;
  const std::string meet = "Fixtures.MEETING.await();";
  const Suite suite(kFrameworks[1],
                    {{"guilty", meet + "Fixtures.Bare.verbose = true;" + meet}, {"innocent", meet + meet}});
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const std::string parallel = "-Djunit.jupiter.execution.parallel.";
  suite.record(default_jvm(), reel,
               {parallel + "enabled=true", parallel + "mode.default=concurrent", parallel + "config.strategy=fixed",
                parallel + "config.fixed.parallelism=3"});
  const Outcome outcome = run_expecting(0, heapreel({"pollution", reel, "--json"}));
  CHECK(contains(outcome.err, "2 tests overlap"));
  const Json found = Json::parse(outcome.out);
  for (const Json& each : found) CHECK(each.at("test").is_null());
  CHECK(item_with(found, "path", "Fixtures$Bare.verbose").at("overlapping_tests").size() == 2);
}

TEST_CASE("pollution says why a recording has no test") {
  const Scratch scratch;
  for (const bool is_asked : {false, true}) {
    const std::string reel = scratch / (is_asked ? "asked.reel" : "plain.reel");
    run_expecting(0, default_jvm().record(reel, is_asked ? Words{"--tests"} : Words{}, {"-Xmx32m", "Mishap"}));
    CHECK(contains(refusal({"pollution", reel}), is_asked ? "ran none of JUnit's" : "record with --tests"));
  }
}

}  // namespace
}  // namespace heapreel::test
