#include <set>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

std::string record_leaky(const Jvm& jvm, const Scratch& scratch, const std::string& kind, int rounds,
                         const Words& flags = {}) {
  std::string reel = scratch / "run.reel";
  run_expecting(0, jvm.record(reel, {"--interval", "0"},
                              flags + jvm.own_page_flags() +
                                  Words{"-Xmx128m", "-Xmn16m", "Leaky", kind, std::to_string(rounds)}));
  return reel;
}

Json began_in(int epoch) {
  return {{"earliest", epoch}, {"latest", epoch}, {"or_earlier", false}};
}

std::set<std::string> values_of(const Json& list, const std::string& key) {
  std::set<std::string> values;
  for (const Json& item : list) values.insert(item.at(key).get<std::string>());
  return values;
}

TEST_CASE("leaks finds the leak and its writer, and accuses neither a full cache nor garbage") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const Scratch scratch;
  const std::string reel = record_leaky(jvm, scratch, "sessions", 24);
  const Json suspects = ask({"leaks", reel});
  CAPTURE(jvm, suspects);
  REQUIRE(suspects.size() == 1);
  const Json& leak = suspects[0];
  CHECK(leak["path"] == "Leaky.SESSIONS");
  CHECK(leak["began"] == began_in(1));
  CHECK(leak["also_held_by"].empty());
  CHECK(item_with(leak["classes"], "class", "Leaky$Session")["count"] == 24 * 50);
  CHECK(leak["growth_bytes"] > 24 * 50 * 1000);
  CHECK(leak["retained_bytes"] == ask({"why", reel + "@24", "Leaky.SESSIONS"})["retained_bytes"]);
  // The loop that only updates the sessions is not among the writers.
  REQUIRE(leak["writers"].size() == 1);
  CHECK(leak["writers"][0]["adds"] == true);
  CHECK(leak["writers"][0]["site"]["method"] == "openSession");
  CHECK(leak["writers"][0]["site"]["line"] == line_labelled("Leaky.java", "leak"));
  const std::string text = run_expecting(0, heapreel({"leaks", reel})).out;
  CHECK(contains(text, "1. Leaky.SESSIONS"));
  CHECK(contains(text, "seen adding  Leaky.openSession("));

  // While it fills, the cache is a leak for all that anyone can tell.
  const Json early = ask({"leaks", reel, "--from", "2", "--to", "mark:round 8"});
  REQUIRE(early.size() == 2);
  CHECK(early[0]["path"] == "Leaky.CACHE");
  CHECK(early[1]["began"]["or_earlier"] == true);
  CHECK(item_with(early[1]["classes"], "class", "Leaky$Session")["count"] == 6 * 50);
}

// On JDK 11 HashMap is compiled before the recorder starts, and so again afterwards.
TEST_CASE("leaks names the line that adds through the JDK's compiled code") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const Scratch scratch;
  const Words flags = {"-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=compileonly,java.util.HashMap::*"};
  const Json suspects = ask({"leaks", record_leaky(jvm, scratch, "sessions", 24, flags), "--from", "10"});
  CAPTURE(jvm, suspects);
  const Json& writer = suspects.at(0).at("writers").at(0);
  CHECK(writer.at("adds") == true);
  CHECK(writer.at("site").at("line") == line_labelled("Leaky.java", "leak"));
  CHECK(writer.at("frames").at(0).at("class") == "java.util.HashMap");
  CHECK(writer.at("frames").at(0).at("tier") == "c1");
}

TEST_CASE("leaks gives one suspect for each kind of container") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const Scratch scratch;
  const std::string reel = record_leaky(jvm, scratch, "containers", 24);
  const Json suspects = ask({"leaks", reel});
  CAPTURE(jvm, values_of(suspects, "path"));
  CHECK(suspects.size() == 9);
  for (const std::string name : {"LISTENERS", "TOPICS[\"busy\"]", "first", "LATE", "QUEUE", "LINKED", "SEEN", "LOG"}) {
    const Json suspect = item_with(suspects, "path", "Leaky." + name);
    CAPTURE(name, suspect);
    REQUIRE(suspect.is_object());
    CHECK(suspect["began"] == began_in(name == "LATE" ? 15 : 1));
    CHECK(suspect["instances"] == 1);
    CHECK(suspect["also_held_by"] == (name == "LISTENERS" ? Words{"Leaky.LISTENERS_BY_ID"}
                                      : name == "first"   ? Words{"Leaky.last"}
                                                          : Words{}));
  }
  for (const Json& suspect : suspects)
    CHECK(ask({"get", reel + "@24", suspect["path"]})["address"] == suspect["address"]);
  CHECK(suspects[0]["path"] == "Leaky.LISTENERS");
  CHECK(suspects[0]["shared"] == true);
  CHECK(item_with(suspects[0]["classes"], "class", "Leaky$Session")["count"] == 24 * 40);

  const Json per_thread = item_with(suspects, "instances", 3);
  REQUIRE(per_thread.is_object());
  CHECK(values_of(per_thread["holders"], "thread") == std::set<std::string>{"pool", "second", "third"});
  CHECK(values_of(per_thread["holders"], "way") == std::set<std::string>{"thread-local"});
}

TEST_CASE("a leak of class loaders is traced to the thread that holds them") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const std::string way = GENERATE("context-class-loader", "thread-local", "stack");
  const Scratch scratch;
  const Json suspects = ask({"leaks", record_leaky(jvm, scratch, way, 5)});
  CAPTURE(jvm, way, suspects);
  REQUIRE(suspects.size() == 1);
  CHECK(suspects[0]["class_loaders"] == 5);
  CHECK(suspects[0]["growth_bytes"] > 5 * 50'000);
  using Names = std::set<std::string>;
  const Names timers = {"timer-1", "timer-2", "timer-3", "timer-4", "timer-5"};
  CHECK(values_of(suspects[0]["holders"], "way") == Names{way});
  CHECK(values_of(suspects[0]["holders"], "thread") == (way == "stack"          ? Names{"main"}
                                                        : way == "thread-local" ? Names{"pool"}
                                                                                : timers));
}

TEST_CASE("leaks follows a service whose holder changes from state to state") {
  const Scratch scratch;
  const Json suspects = ask({"leaks", record_leaky(default_jvm(), scratch, "wandering", 9)});
  REQUIRE(suspects.size() == 1);
  CHECK(suspects[0]["path"] == "Leaky.handling.audit");
  CHECK(suspects[0]["began"] == began_in(1));
  CHECK(item_with(suspects[0]["classes"], "class", "byte[]")["count"] == 9);
}

TEST_CASE("leaks says what is wrong with a span") {
  const Scratch scratch;
  const std::string reel = record_leaky(default_jvm(), scratch, "sessions", 3);
  CHECK(contains(refusal({"leaks", reel, "--from", "3", "--to", "1"}), "after --to"));
  CHECK(contains(refusal({"leaks", reel, "--to", "1"}), "it takes 3 states"));
  CHECK(contains(refusal({"leaks", reel, "--to", "mark:never"}), "never"));
  CHECK(contains(refusal({"leaks", reel, "--samples", "2"}), "--samples must be"));
}

}  // namespace
}  // namespace heapreel::test
