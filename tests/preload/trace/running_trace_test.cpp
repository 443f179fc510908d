// Traces of a program that is under way: conditions, a late start, races, the ring and a kill.

#include <csignal>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

struct ClerksRun {
  explicit ClerksRun(const Words& options, const Jvm& jvm = default_jvm())
      : program(jvm.record(reel, options, {"-Xmx128m", "TracedClerks"})) {
    program.read_line();
  }

  void obey(const Words& commands) {
    for (const std::string& command : commands) program.converse(command);
  }

  void finish() {
    const Outcome outcome = program.finish();
    CHECK(outcome.status == 0);
    CHECK(outcome.err.empty());
  }

  std::string pid() const { return std::to_string(program.pid()); }

  // The epochs.
  std::vector<std::string> marked(const std::string& name) const {
    std::vector<std::string> epochs;
    for (const Json& epoch : ask({"epochs", reel})) {
      if (epoch.at("marks") == Json{name}) epochs.push_back(epoch.at("epoch").dump());
    }
    return epochs;
  }

  static bool is_at(const Json& entry, const std::string& label) {
    return entry.at("certainty") == "exact" &&
           entry.at("writer").at("frames").at(0).at("line") == line_labelled("TracedClerks.java", label);
  }

  const Scratch scratch;
  const std::string reel = scratch / "reel";
  Process program;
};

TEST_CASE("a condition cuts its mark just after the store that makes it hold") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  ClerksRun run({"--interval", "0", "--mark-when", "TracedClerks.Till.cash < 0", "--mark-when",
                 "TracedClerks.shifts == 2", "--mark-when", "TracedClerks.Till.note == \"late\""},
                jvm);
  run.obey({"pay 5", "dip 1", "shift 1", "shift 2", "shift 2", "shift 3", "note lat", "note late", "note later"});
  run.finish();
  const std::vector<std::string> epochs = run.marked("when");
  REQUIRE(epochs.size() == 3);
  CHECK(value_at(run.reel + "@" + epochs[0], "TracedClerks.TILL.cash") == -1);
  CHECK(value_at(run.reel + "@" + epochs[1], "TracedClerks.shifts") == 2);
  CHECK(value_at(run.reel + "@" + epochs[2], "TracedClerks.TILL.note") == "late");
  const Json main = item_with(ask({"threads", run.reel + "@" + epochs[0]}), "name", "main");
  CHECK(main.at("frames").at(0).at("line") == line_labelled("TracedClerks.java", "pay"));
  const Json found = ask({"when", run.reel, "TracedClerks.Till.cash < 0"});
  CHECK(run.is_at(found, "pay"));
  CHECK(found.at("epoch").dump() == epochs[0]);
}

TEST_CASE("a condition on a longer path is watched, and a storm of its marks is limited and counted") {
  ClerksRun watched({"--interval", "0", "--mark-when", "TracedClerks.TILL.cash < 0"});
  watched.obey({"pay 5", "pay -7", "pay -8"});
  watched.program.converse("mark end");
  watched.finish();
  REQUIRE(watched.marked("when").size() == 1);
  CHECK(value_at(watched.reel + "@mark:when", "TracedClerks.TILL.cash") < 0);

  ClerksRun storm({"--interval", "0", "--mark-when", "TracedClerks.Till.cash < 0"});
  storm.obey({"dip 5000"});
  storm.finish();
  const size_t skipped = ask({"info", storm.reel}).at("mark_when").at(0).at("skipped_marks");
  CHECK(storm.marked("when").size() + skipped == 5000);
  CHECK(skipped > 4000);
}

TEST_CASE("start --trace takes in the methods that are entered after it, and lists those that were running") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Words paused = jvm.major % 2 == 0 ? Words{"--paused"} : Words{};
  ClerksRun run(paused + Words{"--interval", "0"}, jvm);
  run.obey({"dip 20000", "pay 1"});
  const Words start = {"start", run.pid(), "--trace", "TracedClerks.Till", "--trace", "TracedClerks.shifts"};
  CHECK_FALSE(ask(start).at("epoch").is_null());
  CHECK(ask(start).at("epoch").is_null());
  run.obey({"pay 2", "note old", "mark traced"});
  ask({"stop", run.pid()});
  run.obey({"pay 3"});
  ask({"start", run.pid(), "--mark-when", "TracedClerks.Till.cash == 5"});
  run.obey({"pay 4", "pay 5"});
  run.finish();

  const Json cash = ask({"history", run.reel, "TracedClerks.TILL.cash"});
  for (const int value : {2, 4, 5}) CHECK(run.is_at(item_with(cash, "value", value), "pay"));
  CHECK(item_with(cash, "value", 3).at("certainty") == "unknown");
  CHECK(run.marked("when").size() == 1);
  CHECK(ask({"history", run.reel, "TracedClerks.TILL.note"}).back().at("certainty") == "unknown");
  const Json untraced = ask({"info", run.reel}).at("untraced_methods");
  REQUIRE(untraced.size() == 1);
  CHECK(untraced[0].at("method") == "main");
}

TEST_CASE("racing stores are all logged, and none is taken for a change that no probe saw") {
  constexpr int kAdditions = 300'000;
  ClerksRun run({"--interval", "10ms", "--trace", "TracedClerks.Till.cash"});
  const std::string last = run.program.converse("race " + std::to_string(kAdditions));
  run.finish();
  const Json trace = ask({"verify", run.reel}).at("trace");
  CHECK(trace.at("stores") == 3 * kAdditions);
  CHECK(trace.at("unseen_changes") == 0);
  const Json writers = ask({"history", run.reel, "TracedClerks.TILL.cash", "--by-writer"});
  for (const char* thread : {"racer-0", "racer-1", "racer-2"})
    CHECK(item_with(writers, "thread", thread).at("count") == kAdditions);
  CHECK(ask({"when", run.reel, "TracedClerks.TILL.cash == " + last}).at("certainty") == "exact");
}

TEST_CASE("a ring bounds the trace, its losses are counted, and a kill keeps the finished epochs") {
  constexpr int kStores = 3'000'000;
  ClerksRun run({"--interval", "0", "--max-size", "8M", "--trace", "TracedClerks.Till.cash"});
  run.obey({"flood " + std::to_string(kStores), "mark flooded", "pay 41"});
  ask({"mark", run.pid(), "paid"});
  run.obey({"pay 42"});
  kill(run.program.pid(), SIGKILL);
  run.program.finish();

  const Json info = ask({"info", run.reel});
  CHECK(info.at("stored_bytes") <= 8 << 20);
  CHECK(info.at("traced_stores") < kStores);
  CHECK((info.at("dropped_epochs") > 0 || info.at("lost_stores") > 0));
  if (info.at("dropped_epochs") == 0)
    CHECK(info.at("traced_stores").get<int>() + info.at("lost_stores").get<int>() == kStores + 1);
  CHECK(ask({"verify", run.reel}).at("trace").at("lost_stores") == info.at("lost_stores"));
  const Json last = ask({"history", run.reel, "TracedClerks.TILL.cash"}).back();
  CHECK(last.at("value") == 41);
  CHECK(run.is_at(last, "pay"));
}

TEST_CASE("leaks and the report take their writers from a trace") {
  ClerksRun run({"--interval", "0", "--trace", "TracedClerks.receipts"});
  for (int round = 0; round < 8; ++round) run.obey({"leak 20000", "mark round"});
  run.finish();
  const Json writer = ask({"leaks", run.reel}).at(0).at("writers").at(0);
  CHECK(writer.at("frames").at(0).at("line") == line_labelled("TracedClerks.java", "leak"));
  // A first touch comes once an epoch.
  CHECK(writer.at("stores") > 8);
  run_expecting(0, heapreel({"report", run.reel, "-o", run.scratch / "page.html", "--no-leaks"}));
  CHECK(contains(read_file(run.scratch / "page.html"), R"("path":"TracedClerks.receipts")"));
}

}  // namespace
}  // namespace heapreel::test
