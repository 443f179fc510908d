// record --trace, and what the reading commands make of each kind of store.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

struct TracedKindsRun {
  TracedKindsRun(Jvm given, const Words& patterns, const Words& flags = {}) : jvm(std::move(given)) {
    Words options = {"--interval", "0", "--self-check"};
    for (const std::string& pattern : patterns) options = options + Words{"--trace", pattern};
    const Words java = flags + Words{"-Xmx64m", "-Xmn8m", "-Xverify:all", "TracedKinds"};
    outcome = run_expecting(0, jvm.record(reel, options, java));
    CHECK(outcome.out == run_expecting(0, jvm.java(java)).out);
  }

  static int line_of(const std::string& label) { return line_labelled("TracedKinds.java", label); }

  // Each entry as its value, and its writer's line or else its event.
  Json outline(const std::string& path) const {
    Json entries = Json::array();
    for (const Json& entry : ask({"history", reel, path})) {
      const bool is_traced = entry.at("certainty") == "exact" && entry.at("source") == "trace";
      CHECK(is_traced != entry.at("writer").is_null());
      entries.push_back(
          {entry.at("value"), is_traced ? entry["writer"].at("frames").at(0).at("line") : entry.at("event")});
    }
    return entries;
  }

  const Jvm jvm;
  const Scratch scratch;
  const std::string reel = scratch / "reel";
  Outcome outcome;
};

Json traced_outline(std::initializer_list<std::pair<Json, std::string>> steps) {
  Json entries = Json::array();
  for (const auto& [value, label] : steps) {
    const bool is_event = label == "first-seen" || label == "changed";
    entries.push_back({value, is_event ? Json(label) : Json(TracedKindsRun::line_of(label))});
  }
  return entries;
}

void check_every_traced_type(const TracedKindsRun& run) {
  const Json expected = {{"flag", true},       {"tiny", -3},      {"letter", "\u9000"}, {"small", -300},
                         {"wide", INT64_MIN},  {"ratio", -1.5},   {"precise", 2.25},    {"name", "caf\u00e9"},
                         {"colour", "GREEN"},  {"thing", 123456}, {"inherited", 9},     {"total", -8},
                         {"motto", "onwards"}, {"shared", 4}};
  const Json changes =
      ask({"diff", run.reel + "@mark:made", run.reel + "@mark:typed", "--limit", "100000"}, 1).at("changes");
  const std::string box = ask({"get", run.reel, "TracedKinds.box"}).at("address");
  const Json entries = ask({"history", run.reel, box, "TracedKinds.Box", "TracedKinds.Base"});
  for (const auto& item : expected.items()) {
    const std::string& field = item.key();
    CAPTURE(field);
    const Json entry = item_with(entries, "field", field);
    CHECK(entry.at("value") == item.value());
    CHECK(entry.at("writer").at("frames").at(0).at("line") == run.line_of(field));
    CHECK(entry.at("writer").at("frames").at(1).at("method") == "main");
    const auto change = std::ranges::find_if(changes, [&](const Json& each) {
      const std::string path = each.at("path");
      return path.starts_with("TracedKinds") && path.ends_with("." + field);
    });
    REQUIRE(change != changes.end());
    CHECK(change->at("certainty") == "exact");
    CHECK(change->at("writer").at("frames").at(0).at("line") == run.line_of(field));
  }
}

TEST_CASE("a traced class has every store with its line, and the program notices nothing") {
  const TracedKindsRun run(GENERATE(from_range(each_jdk())),
                           {"TracedKinds.Box", "TracedKinds$Box$Lid", "TracedKinds.Guest"}, {"-Xcheck:jni"});
  CAPTURE(run.jvm);
  CHECK(run.outcome.err.empty());
  check_every_traced_type(run);

  CHECK(run.outline("TracedKinds.box.count") ==
        traced_outline({{7, "constructor"}, {8, "lambda"}, {9, "virtual"}, {9, "same value"}}));
  const Json counts = ask({"history", run.reel, "TracedKinds.box.count"});
  CHECK(counts.at(2).at("writer").at("thread") == "light");
  CHECK(counts.at(3).at("writer").at("thread") == "renamed");
  CHECK(counts.at(3).at("identity") == "exact");
  CHECK(run.outline("TracedKinds.lid.hinge") == traced_outline({{7, "inner"}}));
  CHECK(ask({"history", run.reel, "TracedKinds.lid.this$0"}).at(0).at("certainty") == "exact");
  CHECK(run.outline("TracedKinds.guest.seat") == traced_outline({{12, "guest"}}));
  CHECK(run.outline("TracedKinds.Guest.visits") == traced_outline({{1, "visits"}}));
  CHECK(run.outline("TracedKinds.box.switches[1]") == traced_outline({{false, "first-seen"}, {true, "switch"}}));
  // The two that threw are not there.
  CHECK(run.outline("TracedKinds.box.words[0..1]") ==
        traced_outline({{nullptr, "first-seen"}, {nullptr, "first-seen"}, {"word", "word"}}));

  // Neither of these is in any state.
  const Json fleeting = ask({"when", run.reel, "TracedKinds.Box.name == \"short-lived\""});
  CHECK(fleeting.at("writer").at("frames").at(0).at("line") == run.line_of("fleeting"));
  CHECK(fleeting.at("old_value") == "caf\u00e9");
  const Json garbage = ask({"when", run.reel, "TracedKinds.Box.wide == 77"});
  CHECK(garbage.at("writer").at("frames").at(0).at("line") == run.line_of("garbage"));
  CHECK(garbage.at("object").is_null());
  CHECK(ask({"when", run.reel, "TracedKinds.SmallBox.wide == 77"}).at("epoch").is_null());
  CHECK(ask({"writes", run.reel, "--traced", "--class", "TracedKinds$Unrelated"}).empty());
}

TEST_CASE("clone() is the writer of each traced field that it fills") {
  const TracedKindsRun run(GENERATE(from_range(each_jdk())), {"TracedKinds.Box"}, {"-Xcheck:jni", "-Dcopies=true"});
  CAPTURE(run.jvm);
  CHECK(run.outcome.err.empty());
  const Json expected = {{"flag", true},      {"tiny", -3},      {"letter", "\u9000"}, {"count", 9},    {"ratio", -1.5},
                         {"wide", INT64_MIN}, {"precise", 2.25}, {"colour", "GREEN"},  {"inherited", 9}};
  for (const auto& item : expected.items())
    CHECK(run.outline("TracedKinds.twin." + item.key()) == traced_outline({{item.value(), "copy"}}));
  CHECK(run.outline("TracedKinds.twin.name") == traced_outline({{nullptr, "first-seen"}}));
}

TEST_CASE("a change that no probe saw is unknown, and is never laid on the last traced store") {
  const TracedKindsRun run(default_jvm(), {"TracedKinds.Box"});
  CHECK(run.outline("TracedKinds.box.hidden") == traced_outline({{0, "first-seen"},
                                                                 {1, "before reflection"},
                                                                 {2, "changed"},
                                                                 {3, "after reflection"},
                                                                 {4, "changed"},
                                                                 {5, "changed"}}));
  CHECK(run.outline("TracedKinds.box.cells[2]") ==
        traced_outline({{0, "first-seen"}, {-5, "element"}, {6, "changed"}}));
  for (const char* path : {"TracedKinds.box.hidden", "TracedKinds.Box.hidden"}) {
    for (const char* value : {"2", "4", "5"}) {
      const Json found = ask({"when", run.reel, std::string(path) + " == " + value});
      CHECK(found.at("certainty") == "unknown");
      CHECK(contains(found.at("reason"), "reflection"));
    }
  }
  CHECK(ask({"when", run.reel, "TracedKinds.box.hidden == 4"}).at("rerun") == "--watch TracedKinds.box.hidden");
  const Json changes =
      ask({"diff", run.reel + "@mark:plain", run.reel + "@mark:unseen", "--limit", "100000"}, 1).at("changes");
  for (const char* path : {"TracedKinds.box.hidden", "TracedKinds.box.cells[2]"})
    CHECK(item_with(changes, "path", path).at("certainty") == "unknown");

  const Json trace = ask({"verify", run.reel}).at("trace");
  CHECK(trace.at("unseen_changes") == 1);
  CHECK(trace.at("changes").get<int>() - trace.at("exact_changes").get<int>() == 3);
  CHECK(trace.at("unexplained") ==
        Json{{{"field", "TracedKinds$Box.hidden"}, {"changes", 3}}, {{"field", "int[]"}, {"changes", 1}}});
}

TEST_CASE("the JDK's own classes can be traced, though they are loaded already") {
  const TracedKindsRun run(GENERATE(from_range(each_jdk())),
                           {"java.util.*", "java.lang.*", "TracedKinds.SmallBox.inherited"});
  CAPTURE(run.jvm);
  const Json entry = ask({"when", run.reel, "TracedKinds.LIST.size == 1"});
  CHECK(entry.at("source") == "trace");
  CHECK(entry.at("writer").at("frames").at(0).at("class") == "java.util.ArrayList");
  CHECK(ask({"verify", run.reel}).at("trace").at("stores") > 10'000);
  CHECK(run.outline("TracedKinds.box.inherited") == traced_outline({{0, "first-seen"}, {9, "inherited"}}));
}

TEST_CASE("a pattern that matches nothing says so at exit and in info, with near names") {
  const TracedKindsRun run(default_jvm(), {"TracedKinds.Box.cuont", "TracedKinds.Box.count"});
  CHECK(
      run.outcome.err ==
      "heapreel: --trace TracedKinds.Box.cuont matched nothing that was loaded; did you mean TracedKinds$Box.count?\n");
  const Json info = ask({"info", run.reel});
  CHECK(info.at("traces").at(0).at("matched") == false);
  CHECK(info.at("traces").at(0).at("near") == Json{"TracedKinds$Box.count"});
  CHECK(info.at("traces").at(1).at("matched") == true);
  CHECK(info.at("traced_stores") == 5);
  CHECK(ask({"writes", run.reel, "--traced", "--top"}).at(0).at("count") == 2);
  CHECK(contains(run_expecting(0, heapreel({"info", run.reel})).out, "did you mean TracedKinds$Box.count?"));
  CHECK(contains(refusal({"record", "--trace", "Shop.ORDERS[1].total", "--", "true"}), "--watch"));
}

TEST_CASE("a method that would grow too large keeps its code, and is listed") {
  const Scratch scratch;
  std::string source =
      "public class Large { static int count; static void small() { count = -1; }\nstatic void large() {";
  for (int value = 1; value <= 1000; ++value) source += "count = " + std::to_string(value) + ";";
  write_file(scratch / "Large.java", source + "}\npublic static void main(String[] a) { small(); large(); } }");
  const Jvm jvm = default_jvm();
  run_expecting(0, {jvm.tool("javac"), scratch / "Large.java"});
  const std::string reel = scratch / "reel";
  run_expecting(
      0, heapreel({"record", "-o", reel, "--trace", "Large", "--", jvm.tool("java"), "-cp", scratch.path(), "Large"}));
  const Json untraced = ask({"info", reel}).at("untraced_methods");
  REQUIRE(untraced.size() == 1);
  CHECK(untraced[0].at("method") == "large");
  const Json entries = ask({"history", reel, "Large.count"});
  CHECK(item_with(entries, "value", -1).at("certainty") == "exact");
  CHECK(entries.back().at("value") == 1000);
  CHECK(entries.back().at("certainty") == "unknown");
}

}  // namespace
}  // namespace heapreel::test
