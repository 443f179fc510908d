#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// What heapreel says of the counters of Hideouts.java.
struct HideoutsRun {
  explicit HideoutsRun(Jvm given) : jvm(std::move(given)) {
    run_expecting(0, jvm.record(reel, {"--interval", "0"}, java));
  }

  std::string address_of(const std::string& type) const {
    return ask({"objects", reel + "@mark:round1", "Hideouts$" + type}).at(0).at("address");
  }

  // For the first change of its count.
  std::string rerun_for(const std::string& type) const {
    const Json entry = item_with(ask({"history", reel + "@mark:round1", address_of(type)}), "field", "count");
    REQUIRE(entry.at("certainty") == "unknown");
    return entry.at("rerun");
  }

  // Takes the options as a shell does, and returns how many stores each watch logged at the line that raises a count.
  std::vector<int> stores_caught_by(const std::string& options) const {
    const std::string again = scratch / "again";
    run_expecting(0, Words{"sh", "-c", "\"$0\" record -o " + again + " " + options + " -- \"$@\""} + heapreel({}) +
                         jvm.java(java));
    std::vector<int> counts;
    for (const Json& watch : Json(ask({"info", again}).at("watches"))) {
      int& count = counts.emplace_back();
      for (const Json& entry : ask({"history", again, watch.at("path")})) {
        if (entry.at("source") != "store") continue;
        CHECK(entry.at("writer").at("frames").at(0).at("line") == line_labelled("Hideouts.java", "raise"));
        ++count;
      }
    }
    return counts;
  }

  const Jvm jvm;
  const Scratch scratch;
  const std::string reel = scratch / "reel";
  const Words java = {"-Xmx64m", "Hideouts"};
};

const std::string kWithoutWatch = "--trace 'Hideouts$Counter.count'";

TEST_CASE("the watch that history advises for an address goes through links that last") {
  const HideoutsRun run(GENERATE(from_range(each_jdk())));
  CAPTURE(run.jvm);
  CHECK(run.rerun_for("OnStack") == kWithoutWatch);
  std::string watches = run.rerun_for("Visited") + " " + run.rerun_for("Keyed");
  CHECK(watches == "--watch Hideouts.SHELF.inner.counter.count --watch 'Hideouts.BY_UNIT[DAYS].count'");
  std::vector<int> expected = {4, 4};

  const std::string in_pool = run.rerun_for("InPool");
  CAPTURE(in_pool);
  // From JDK 19 a group has no list of its threads, and the pool has them by identity hash.
  if (run.jvm.major >= 19) {
    CHECK(in_pool == kWithoutWatch);
  } else {
    watches += " " + in_pool;
    expected.push_back(5);
  }
  CHECK(run.stores_caught_by(watches) == expected);
}

TEST_CASE("diff and when end each unknown writer with what would catch it") {
  const HideoutsRun run(default_jvm());
  const Words diff = {"diff", run.reel + "@mark:round1", run.reel + "@mark:round2"};
  const Json changes = ask(diff, 1).at("changes");
  for (const Json& change : changes) CHECK(change.contains("rerun") == (change.at("certainty") == "unknown"));
  const auto rerun_of = [&](const std::string& type) {
    for (const Json& change : changes) {
      if (change.at("class") == type && change.at("path").get<std::string>().ends_with(".count"))
        return change.at("rerun");
    }
    return Json();
  };
  CHECK(rerun_of("Hideouts$OnStack") == kWithoutWatch);
  CHECK(item_with(changes, "path", "Hideouts.SHELF.inner.counter.count").at("rerun_trace") == kWithoutWatch);
  CHECK(rerun_of("Hideouts$InPool") == run.rerun_for("InPool"));
  const std::string text = run_expecting(1, heapreel(diff)).out;
  CHECK(contains(text, "record with " + kWithoutWatch + ", or with --watch Hideouts.SHELF.inner.counter.count\n"));
  CHECK(contains(text, "record with " + kWithoutWatch + "\n"));

  const Words when = {"when", run.reel + "@mark:round1", run.address_of("OnStack") + ".count == 2"};
  CHECK(ask(when).at("rerun") == kWithoutWatch);
  CHECK(contains(run_expecting(0, heapreel(when)).out, "record with " + kWithoutWatch + "\n"));
}

TEST_CASE("a change while the recording was stopped comes with the advice to keep it running") {
  const Words watch = {"--watch", "Puppet.HOARD.size"};
  const Words options = GENERATE_COPY(Words(), watch);
  const Scratch scratch;
  const std::string reel = scratch / "reel";
  Process puppet(default_jvm().record(reel, Words{"--interval", "0"} + options, {"-Xmx64m", "Puppet", "mark ready"}));
  puppet.read_line();
  const std::string pid = std::to_string(puppet.pid());
  const std::string stopped = ask({"stop", pid}).at("epoch").dump();
  puppet.converse("grow 1");
  const std::string started = ask({"start", pid}).at("epoch").dump();
  REQUIRE(puppet.finish().status == 0);

  const Json diff = ask({"diff", reel + "@" + stopped, reel + "@" + started}, 1);
  for (const Json& found :
       {item_with(ask({"history", reel, "Puppet.HOARD.size"}), "value", 16),
        ask({"when", reel, "Puppet.HOARD.size == 16"}), item_with(diff.at("changes"), "path", "Puppet.HOARD.size")}) {
    CAPTURE(found);
    CHECK(found.at("rerun") == "--watch Puppet.HOARD.size");
    CHECK(contains(found.at("advice"), "Keep it running"));
  }
}

}  // namespace
}  // namespace heapreel::test
