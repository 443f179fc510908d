// record --watch, and what history, when, diff and info make of it.

#include <fmt/format.h>

#include <map>
#include <sstream>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// Every collector on the oldest JDK, the default one and the newest.
std::vector<Jvm> watched_jvms() {
  std::vector<Jvm> pairs = all_jvms();
  if (pairs.size() > 9) std::erase_if(pairs, [](const Jvm& jvm) { return jvm.major == 11 || jvm.major == 21; });
  return pairs;
}

Words watch_options(const std::string& prefix, const Words& paths) {
  Words options;
  for (const std::string& path : paths) options = options + Words{"--watch", prefix + path};
  return options;
}

struct WatchedRun {
  Scratch scratch;
  std::string reel = scratch / "run.reel";
  std::string program;

  Json history(const std::string& path) const { return ask({"history", reel, program + "." + path}); }
  Json when(const std::string& comparison) const { return ask({"when", reel, program + "." + comparison}); }

  // The innermost frame that is the program's own.
  Json own_frame(const Json& entry) const {
    for (const Json& frame : entry.at("writer").at("frames")) {
      if (frame.value("class", "").starts_with(program)) {
        if (frame.at("tier") != "native") return frame;
      }
    }
    return Json::object();
  }

  void check_store(const Json& entry, const Json& value, const std::string& label) const {
    CAPTURE(label, entry);
    CHECK(entry.at("value") == value);
    REQUIRE(entry.at("certainty") == "exact");
    CHECK(entry["writer"].at("thread") == "main");
    CHECK(own_frame(entry).value("line", 0) == line_labelled(program + ".java", label));
  }

  // The entries are just these values. One without a label has no writer.
  void check_entries(const Json& entries, const std::vector<std::pair<Json, std::string>>& expected) const {
    Json values = Json::array();
    Json expected_values = Json::array();
    for (const Json& entry : entries) values.push_back(entry.at("value"));
    for (const auto& [value, label] : expected) expected_values.push_back(value);
    REQUIRE(values == expected_values);
    for (size_t index = 0; index < expected.size(); ++index) {
      const auto& [value, label] = expected[index];
      CAPTURE(index);
      if (label.empty()) CHECK(entries[index].at("writer").is_null());
      if (!label.empty()) check_store(entries[index], value, label);
    }
  }
};

Json entries_with(const Json& entries, const std::string& key, const Json& value) {
  Json found = Json::array();
  for (const Json& entry : entries) {
    if (entry.value(key, Json()) == value) found.push_back(entry);
  }
  return found;
}

Json unwatched_in(const Json& entries) {
  Json spans = Json::array();
  for (const Json& entry : entries) spans.insert(spans.end(), entry.at("unwatched").begin(), entry["unwatched"].end());
  return spans;
}

// The history is read as text, since parsing that much JSON would take longer than all the rest.
TEST_CASE_METHOD(WatchedRun,
                 "a watch logs every increment by eight threads, in order, while collections move the counter") {
  const Jvm jvm = GENERATE(from_range(watched_jvms()));
  CAPTURE(jvm);
  program = "WatchedCounter";
  reel = scratch / fmt::format("{}{}.reel", jvm.major, jvm.collector);
  const Outcome outcome =
      run_expecting(0, jvm.record(reel, {"--interval", "200ms", "--watch", "WatchedCounter.COUNT.value"},
                                  {"-Xms64m", "-Xmx64m", "-Xmn8m", program}));
  CHECK(is_quiet_but_for_heat(outcome.err));
  CHECK(contains(outcome.out, "total 160000\n"));

  const std::string text = run_expecting(0, heapreel({"history", reel, "WatchedCounter.COUNT.value"})).out;
  CHECK_FALSE(contains(text, "gap"));
  CHECK_FALSE(contains(text, "unknown"));
  std::map<std::string, uint64_t> hashes;
  uint64_t count = 0;
  uint64_t out_of_order = 0;
  for (size_t at = text.find("  (was "); at != std::string::npos; at = text.find("  (was ", at + 1)) {
    const uint64_t value = std::strtoull(&text[text.rfind(' ', at - 1)], nullptr, 10);
    const uint64_t old_value = std::strtoull(&text[at + std::strlen("  (was ")], nullptr, 10);
    out_of_order += old_value != count || value != count + 1 ? 1 : 0;
    ++count;
    const size_t name = text.find('"', at) + 1;
    uint64_t& hash = hashes[text.substr(name, text.find('"', name) - name)];
    hash = hash * 31 + value;
  }
  CHECK(count == 160'000);
  CHECK(out_of_order == 0);
  CHECK(hashes.size() == 8);
  for (const auto& [thread, hash] : hashes)
    CHECK(contains(outcome.out, fmt::format("{} {}\n", thread, static_cast<int64_t>(hash))));

  const Json first = when("COUNT.value > 0");
  const Json last = when("COUNT.value == 160000");
  CHECK(first.at("owner") != last.at("owner"));
  CHECK(last.at("old_value") == 159'999);
  CHECK(last.at("unwatched").empty());
  CHECK(own_frame(first).value("line", 0) == line_labelled("WatchedCounter.java", "increment"));
  CHECK(own_frame(last).at("method") == "count");
  // With the indent this matches frames only, and not the lead of a store that has no line.
  const std::string at_line = "    at WatchedCounter.count(WatchedCounter.java:";
  for (size_t at = text.find(at_line); at != std::string::npos; at = text.find(at_line, at + 1))
    CHECK(std::stoi(text.substr(at + at_line.size(), 8)) == line_labelled("WatchedCounter.java", "increment"));
  const Json info = ask({"info", reel});
  CHECK(info.at("collections") >= 8);
  CHECK(info.at("trapped_stores") >= 160'000);
}

const Words kRoutesJava = {"-Xms96m", "-Xmx96m", "-Xmn48m", "-Xbatch", "-XX:CompileCommand=quiet"};

void check_route(const WatchedRun& run, const std::string& route, const std::string& path, const Json& values) {
  CAPTURE(route);
  const Json entries = ask({"history", run.reel, path});
  // The x87 store, which comes later, may share its page.
  CHECK(unwatched_in(entries) == entries.back().at("unwatched"));
  // A bulk operation may store to an element twice, as where its last vector overlaps the one before.
  const bool is_bulk = contains(" copied copiedReferences filled region ", " " + route + " ");
  Json stored = Json::array();
  for (size_t index = 1; index < entries.size(); ++index) {
    const Json& entry = entries[index];
    run.check_store(entry, entry.at("value"), route);
    CHECK(run.own_frame(entry).value("method", "") == route);
    CHECK(entry.at("old_value") == entries[index - 1].at("value"));
    if (!is_bulk || entry["old_value"] != entry["value"]) stored.push_back(entry["value"]);
  }
  CHECK(stored == values);
}

void check_unhandled_instruction(const WatchedRun& run) {
  const Json entries = run.history("TARGET.extended[1]");
  REQUIRE(entries.size() == 4);
  CHECK(entries[1].at("certainty") == "exact");
  CHECK(entries[2].at("value") == 2.5);
  CHECK(entries[2].at("certainty") == "unknown");
  run.check_store(entries[3], 3.5, "after the gap");
  REQUIRE(entries[1].at("unwatched").size() == 1);
  const Json& span = entries[1]["unwatched"][0];
  CHECK(span.at("from_s") >= entries[1]["time_s"]);
  CHECK(span.at("to_s") <= entries[3]["time_s"]);
  CHECK(contains(span.at("reason"), "instruction"));
  CHECK(run.when("TARGET.extended[1] > 3").at("unwatched") == entries[1]["unwatched"]);
  CHECK(run.when("TARGET.extended[1] > 1").at("unwatched").empty());
  const std::string text = run_expecting(0, heapreel({"history", run.reel, "WatchedRoutes.TARGET.extended[1]"})).out;
  CHECK(contains(text, "gap: WatchedRoutes.TARGET.extended[1] was not watched from "));
}

TEST_CASE_METHOD(WatchedRun, "a watch names the method and line of a store by any route, and no neighbour's") {
  const Jvm jvm = GENERATE(from_range(watched_jvms()));
  CAPTURE(jvm);
  program = "WatchedRoutes";
  reel = scratch / fmt::format("{}{}.reel", jvm.major, jvm.collector);
  Words paths = {"plain",  "floating",   "reference",   "element[3]",    "reflected",          "handled",
                 "unsafe", "swapped",    "unswapped",   "vector[130]",   "exchanged.array[1]", "copied[128..131]",
                 "jni",    "region[30]", "filled[130]", "repeated[300]", "extended[1]",        "copiedReferences[30]"};
  for (int index = 0; index < 128; index += 2) paths.push_back(fmt::format("many[{}]", index));
  const Words options =
      watch_options("WatchedRoutes.TARGET.", paths) + Words{"--watch", "WatchedRoutes.shared", "--interval", "0"};
  const Outcome outcome = run_expecting(
      0, jvm.record(reel, options, kRoutesJava + Words{"-XX:CompileCommand=exclude,WatchedRoutes::storeAll", program}));
  CHECK(outcome.err.empty());

  std::map<std::pair<std::string, std::string>, Json> printed;
  std::istringstream lines(outcome.out.substr(outcome.out.find("plain ")));
  for (std::string route, path, value; lines >> route >> path >> value;)
    printed[{route, path}].push_back(Json::parse(value));
  REQUIRE(printed.size() == 16);
  for (const auto& [slot, values] : printed) check_route(*this, slot.first, slot.second, values);

  Words tiers;
  for (const Json& entry : entries_with(history("TARGET.plain"), "certainty", "exact"))
    tiers.push_back(own_frame(entry).value("tier", ""));
  CHECK(tiers == Words{"interpreted", "c1", "c2"});
  check_entries(history("TARGET.unswapped"), {{0, ""}});
  check_entries(history("shared"), {{0, ""}, {1, "shared"}, {0, "shared again"}});

  const Json many = history("TARGET.many[0..999]");
  const Json exact = entries_with(many, "certainty", "exact");
  REQUIRE(exact.size() == 64);
  for (size_t index = 0; index < exact.size(); ++index) {
    CHECK(exact[index].at("field") == fmt::format("[{}]", 2 * index));
    CHECK(exact[index].at("value") == 1000 + 2 * index);
  }
  check_store(exact[63], 1126, "many");
  CHECK(item_with(many, "value", 1127).at("rerun") == "--watch 'WatchedRoutes.TARGET.many[0..999]'");
  check_unhandled_instruction(*this);
}

TEST_CASE_METHOD(WatchedRun,
                 "where the JIT runs undescribed stores together, a watch gives no line rather than a wrong one") {
  const Jvm jvm = GENERATE(filter([](const Jvm& each) { return each.collector == "G1"; }, from_range(all_jvms())));
  CAPTURE(jvm);
  program = "WatchedRoutes";
  reel = scratch / fmt::format("{}.reel", jvm.major);
  const Words paths = {"plain",   "reflected",          "handled",     "unsafe",
                       "swapped", "exchanged.array[1]", "copied[130]", "filled[130]"};
  run_expecting(0, jvm.record(reel, watch_options("WatchedRoutes.TARGET.", paths) + Words{"--interval", "0"},
                              kRoutesJava + Words{program}));
  size_t inlined = 0;
  for (const std::string& path : paths) {
    const Json stores = entries_with(history("TARGET." + path), "certainty", "exact");
    CHECK(stores.size() >= 3);
    const std::string route = path.substr(0, path.find_first_of(".["));
    const int line = line_labelled("WatchedRoutes.java", route);
    const int call_line = line_labelled("WatchedRoutes.java", "call " + route);
    for (const Json& entry : stores) {
      CAPTURE(path, entry);
      // Each route's method has one line, and is called from one line.
      const Json frame = own_frame(entry);
      const auto is_of_route = [&](const Json& place) {
        return place.at("class") != program || place.at("line") == line ||
               (place.at("method") == "storeAll" && place.at("line") == call_line);
      };
      if (frame.at("line").is_null()) {
        CHECK(std::any_of(frame.at("candidates").begin(), frame.at("candidates").end(), is_of_route));
      } else {
        CHECK(is_of_route(frame));
      }
      inlined += item_with(entry["writer"]["frames"], "method", "storeAll").value("tier", "") == "c2" ? 1 : 0;
    }
  }
  CHECK(inlined >= 3);
}

TEST_CASE_METHOD(WatchedRun, "a throw that never ran does not cost a watched store its line") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  program = "WatchedGuard";
  reel = scratch / fmt::format("{}.reel", jvm.major);
  const Words flags = {"-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
                       "-XX:CompileCommand=exclude,WatchedGuard::main",
                       "-XX:CompileCommand=dontinline,WatchedGuard::notInlined"};
  run_expecting(0, jvm.record(reel, {"--watch", "WatchedGuard.COUNT.value"}, flags + Words{program}));
  const Json entries = history("COUNT.value");
  check_entries(entries, {{0, ""}, {1, "increment"}, {2, "increment"}, {3, "increment"}});
  CHECK(own_frame(entries.back()).at("tier") == "c2");
}

void check_links(const WatchedRun& run) {
  const Json current = run.history("current.value");
  run.check_entries(current, {{1, ""},
                              {2, "first cell"},
                              {3, "reassign"},
                              {4, "second cell"},
                              {5, "second cell again"},
                              {6, "third cell"},
                              {nullptr, "unlink"},
                              {7, "link again"}});
  CHECK(current[2].at("source") == "link-store");
  CHECK(current[6].at("event") == "gone");
  CHECK(unwatched_in(current) == current.back().at("unwatched"));

  run.check_entries(run.history("LIST[1].value"), {{10, ""}, {11, "in the list"}, {100, "shift"}, {12, "shifted"}});
  // A HashMap that grows has lost its entries for a moment.
  Json mapped = Json::array();
  for (const Json& entry : run.history("MAP[\"ann\"].value")) {
    if (entry["writer"].is_null() || entry["writer"].at("frames").at(0).at("method") != "resize")
      mapped.push_back(entry);
  }
  run.check_entries(mapped, {{20, ""}, {21, "in the map"}, {22, "replace"}, {nullptr, "remove"}});
  run.check_entries(run.history("CONCURRENT[7]"), {{"one", "put"}, {"two", "put again"}});
  // The watch has the other spelling.
  run.check_entries(run.history("Late.value"), {{0, ""}, {5, "initialiser"}, {6, "late"}});
}

void check_references(const WatchedRun& run) {
  const Json held = run.history("KEEPER.held");
  REQUIRE(held.size() == 4);
  for (const size_t index : {2, 3}) {
    run.check_store(held[index], held[index].at("address"), "hold");
    CHECK(held[index].at("type") == "WatchedLinks$Cell");
  }
  const Json weak = run.history("weak.referent");
  REQUIRE(weak.size() == 2);
  CHECK(weak[1].at("value").is_null());
  CHECK(weak[1].at("certainty") == "unknown");

  run.check_store(run.when("text == \"stormy\""), "stormy", "text");
  run.check_store(run.when("mode == BROKEN"), "BROKEN", "mode");
  run.check_store(run.when("box < 0"), -1000, "box");
  CHECK(run.when("box > 1000").at("epoch").is_null());
}

void check_other_routes(const WatchedRun& run) {
  run.check_entries(run.history("ALIAS.value"), {{0, ""}, {1, "keep"}, {2, "keep"}});
  CHECK(entries_with(entries_with(ask({"history", run.reel, "WatchedLinks"}), "field", "box"), "certainty", "exact")
            .size() == 3);

  const std::string state = run.reel + "@mark:held2";
  const Json keeper = ask({"history", state, ask({"get", state, "WatchedLinks.KEEPER"}).at("address")});
  run.check_entries(entries_with(keeper, "field", "value"), {{1, "keep"}, {2, "keep"}});
  const Json diff = ask({"diff", run.reel + "@mark:held1", state}, 1).at("changes");
  run.check_store({{"value", 2},
                   {"certainty", item_with(diff, "path", "WatchedLinks.KEEPER.value").at("certainty")},
                   {"writer", item_with(diff, "path", "WatchedLinks.KEEPER.value").at("writer")}},
                  2, "keep");

  // The watch on `current` left this object before a full collection, and the store of 6 was to its successor.
  const std::string earlier = run.reel + "@mark:reassigned";
  const Json left = ask(
      {"history", earlier, ask({"get", earlier, "WatchedLinks.current"}).at("address").get<std::string>() + ".value"});
  CHECK(entries_with(entries_with(left, "value", 6), "certainty", "exact").empty());
  CHECK(item_with(run.history("first.value"), "value", 6).is_null());
  CHECK_FALSE(unwatched_in(left).empty());
}

void check_dial(const WatchedRun& run) {
  const Json dial = run.history("DIAL.value");
  run.check_entries(dial, {{0, ""}, {1, "dial"}, {2, "dial"}, {2, "dial"}, {3, ""}, {4, "dial"}});
  const Json spans = unwatched_in(dial);
  REQUIRE_FALSE(spans.empty());
  CHECK(dial[3].at("unwatched").at(0).at("from_s") >= dial[3]["time_s"]);
  CHECK(spans.back().at("to_s") <= dial[5]["time_s"]);
  CHECK(contains(spans.back().at("reason"), "stopped"));
  const Json missed = run.when("DIAL.value == -3");
  CHECK(missed.at("epoch").is_null());
  CHECK_FALSE(missed.at("unwatched").empty());
}

TEST_CASE_METHOD(WatchedRun, "a watch follows its path, and leaves the collector's barriers intact") {
  const Jvm jvm = GENERATE(from_range(watched_jvms()));
  CAPTURE(jvm);
  program = "WatchedLinks";
  reel = scratch / fmt::format("{}{}.reel", jvm.major, jvm.collector);
  const Words watches =
      watch_options("WatchedLinks", {".KEEPER.held", ".KEEPER.value", ".current.value", ".LIST[1].value",
                                     ".MAP[\"ann\"].value", ".CONCURRENT[7]", "$Late.value", ".weak.referent", ".text",
                                     ".mode", ".box", ".DIAL.value", ".never.value"});
  Process process(jvm.record(reel, watches + Words{"--interval", "0", "--self-check"},
                             {"-Xms64m", "-Xmx64m", "-Xmn8m", "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyBeforeGC",
                              "-XX:+VerifyAfterGC", "-XX:+DisplayVMOutputToStderr", program}));
  REQUIRE(process.read_line() == "ready");
  const std::string pid = std::to_string(process.pid());
  process.converse("1");
  CHECK(contains(run_expecting(0, {jvm.tool("jcmd"), "-J-Xint", pid, "GC.class_histogram"}).out, "WatchedLinks$Cell"));
  for (const char* value : {"2", "2"}) process.converse(value);
  ask({"stop", pid});
  for (const char* value : {"-3", "3"}) process.converse(value);
  ask({"start", pid});
  process.converse("4");
  const Outcome outcome = process.finish();
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(contains(outcome.err, "WatchedLinks.never.value"));
  const Json verdict = ask({"verify", reel, "--heap"});
  CHECK(verdict.at("ok") == true);
  CHECK(verdict.at("pages_checked") > 0);

  check_links(*this);
  check_references(*this);
  check_other_routes(*this);
  check_dial(*this);
  const Json listed = ask({"info", reel}).at("watches");
  CHECK(item_with(listed, "path", "WatchedLinks.DIAL.value").at("stores") == 4);
  CHECK(entries_with(listed, "resolved", false) == Json{item_with(listed, "path", "WatchedLinks.never.value")});
}

TEST_CASE_METHOD(WatchedRun, "an unknown writer comes with the options that find it") {
  program = "WatchedLinks";
  const Words java = {"-Xmx64m", "-Xmn8m", program};
  run_expecting(0, default_jvm().record(reel, {"--interval", "0"}, java));
  const std::string keeper = ask({"get", reel + "@mark:held2", "WatchedLinks.KEEPER"}).at("address");
  const Json by_address = item_with(ask({"history", reel + "@mark:held2", keeper}), "field", "unwatched");
  CHECK(by_address.at("rerun") == "--watch WatchedLinks.KEEPER.unwatched");

  const Words question = {"when", reel, "WatchedLinks.MAP[\"key100\"].value > 0"};
  const Json unknown = ask(question);
  CHECK(contains(run_expecting(0, heapreel(question)).out, unknown.at("rerun_trace").get<std::string>()));
  for (const char* key : {"rerun", "rerun_trace"}) {
    const std::string option = unknown.at(key);
    CAPTURE(option);
    reel = scratch / key;
    run_expecting(0, Words{"sh", "-c", "\"$0\" record -o " + reel + " " + option + " -- \"$@\""} + heapreel({}) +
                         default_jvm().java(java));
    const Json found = when("MAP[\"key100\"].value > 0");
    CHECK(found.at("certainty") == "exact");
    CHECK_FALSE(found.contains("rerun"));
  }
}

TEST_CASE_METHOD(WatchedRun, "a ring keeps the watched stores of the epochs that it keeps") {
  constexpr int kTurns = 50;
  program = "WatchedLinks";
  Process process(default_jvm().record(reel,
                                       {"--interval", "0", "--max-size", "6M", "--watch", "WatchedLinks.DIAL.value"},
                                       {"-Xmx64m", "-Xmn3m", program, "only the dial"}));
  process.read_line();
  for (int turn = 1; turn <= kTurns; ++turn) {
    for (const std::string& command : Words{std::to_string(-turn), std::to_string(turn), "turn"})
      process.converse(command);
  }
  CHECK(process.finish().err.empty());
  const int first = ask({"epochs", reel}).at(0).at("epoch");
  REQUIRE(first > 1);

  std::vector<std::pair<Json, std::string>> expected = {{first - 1, ""}};
  for (int turn = first; turn <= kTurns; ++turn) expected.insert(expected.end(), {{-turn, "dial"}, {turn, "dial"}});
  const Json entries = history("DIAL.value");
  check_entries(entries, expected);
  CHECK(unwatched_in(entries).empty());
}

}  // namespace
}  // namespace heapreel::test
