#include <fmt/format.h>

#include <set>
#include <sstream>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// A run of Orders.java. Its values, and a history's, are each "EPOCH OLD NEW".
struct OrdersRun {
  using Values = std::multiset<std::string>;

  explicit OrdersRun(const Jvm& jvm) {
    const Outcome outcome = run_expecting(0, jvm.record(reel, {"--interval", "0"}, {"-Xmx96m", "-Xmn16m", "Orders"}));
    epochs = epochs_of_marks(reel);
    std::istringstream lines(outcome.out);
    std::set<std::string> negative_ids;
    for (std::string mark, field, id, before, after; lines >> mark >> field >> id >> before >> after;) {
      const std::string value = fmt::format("{} {} {}", epochs.at(mark).dump(), before, after);
      (field == "customer" ? customers : totals).insert(value);
      if (field == "rush") rush_totals.insert(value);
      if (after.starts_with('-') && negative_ids.insert(id).second) first_negatives.insert(value);
    }
  }

  static Values values_of(const Json& entries) {
    Values values;
    for (const Json& entry : entries) {
      const std::string before = entry.at("event") == "first-seen" ? "-" : entry.at("old_value").dump();
      values.insert(fmt::format("{} {} {}", entry.at("epoch").dump(), before, entry.at("value").dump()));
    }
    return values;
  }

  Scratch scratch;
  std::string reel = scratch / "reel";
  Json epochs;
  Values totals;
  Values rush_totals;
  Values first_negatives;
  Values customers;
};

Json changes_among(const Json& entries) {
  Json changes = Json::array();
  for (const Json& entry : entries) {
    if (entry.at("event") == "changed") changes.push_back(entry);
  }
  return changes;
}

TEST_CASE("a field of every instance has just the program's changes, across collections and among garbage") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const OrdersRun run(jvm);

  const Json history = ask({"history", run.reel, "Orders.Order.total"});
  CHECK(run.values_of(history) == run.totals);
  CHECK(std::is_sorted(history.begin(), history.end(), [](auto& a, auto& b) { return a["time_s"] < b["time_s"]; }));
  for (const Json& entry : changes_among(history)) {
    const bool is_full = entry.at("epoch") == run.epochs["round4"] || entry.at("epoch") == run.epochs["round8"];
    if (is_full) REQUIRE(entry.at("identity") == "matched");
    if (!entry.at("writer").is_null()) REQUIRE(entry["writer"]["frames"][0]["method"] == "change");
  }
  CHECK(run.values_of(ask({"when", run.reel, "Orders.Order.total < 0", "--all"})) == run.first_negatives);

  OrdersRun::Values customers;
  for (const Json& entry : changes_among(ask({"history", run.reel, "Orders.Order.customer"})))
    customers.insert(entry.at("epoch").dump() + " old new");
  CHECK(customers == run.customers);
}

TEST_CASE("a field of every instance is found by name, and an answer names its object") {
  const OrdersRun run(default_jvm());
  CHECK(run.values_of(ask({"history", run.reel, "Orders.RushOrder.total"})) == run.rush_totals);
  CHECK(ask({"when", run.reel, "Orders.GiftOrder.total != -1"}).at("owner").is_null());
  CHECK(ask({"when", run.reel, "Orders.Order.name == \"order300\""}).at("epoch") == run.epochs["round1"]);
  CHECK(ask({"history", run.reel, "Orders.made"}).back().at("value") == 2000);

  const auto level = [&](const char* mark, const char* change) { return run.epochs.at(mark).dump() + change; };
  CHECK(run.values_of(ask({"history", run.reel, "Orders.Plugin.level"})) ==
        OrdersRun::Values{level("round2", " - 1"), level("round5", " - 1"), level("round6", " 1 2"),
                          level("round6", " 1 2")});

  const Json first = ask({"when", run.reel, "Orders.Order.total < 0"});
  CHECK(first.at("epoch") == run.epochs["round1"]);
  const std::string state = run.reel + "@" + first.at("object_epoch").dump();
  const std::string address = first.at("object");
  CHECK(value_at(state, address + ".id") == -first.at("value").get<int>() % 10'000);
  CHECK(ask({"get", state, first.at("object_path")}).at("address") == address);
  CHECK(contains(run_expecting(0, heapreel({"when", run.reel, "Orders.Order.total < 0"})).out,
                 "get " + state + " " + address));

  CHECK(ask({"when", run.reel, "Orders.Order.total > 999999", "--all"}) == Json::array());
  CHECK(contains(refusal({"history", run.reel, "Orders.Order.totl"}), "did you mean total?"));
  CHECK(contains(refusal({"history", run.reel, "Ordr.total"}), "Orders$Order"));
  CHECK(contains(refusal({"when", run.reel, "Orders.Order.total == \"text\""}), "cannot be compared"));
  CHECK(run_expecting(2, heapreel({"history", run.reel, "Orders.made", "Orders.ALL.none"})).out.empty());
}

TEST_CASE("watched stores merge by time, are in the history of every instance, and are counted by writer") {
  const Scratch scratch;
  const std::string reel = scratch / "reel";
  const Words options = {"--interval", "0", "--watch", "Tills.LEFT.cash", "--watch", "Tills.RIGHT.cash"};
  run_expecting(0, default_jvm().record(reel, options, {"-Xmx96m", "-Xmn16m", "Tills"}));
  const std::vector<int> turns = {1, -2, 3, 4, -5, 6, 7, -8, 9, 10, -11, 12};

  std::vector<int> merged;
  for (const Json& entry :
       changes_among(ask({"history", reel, "Tills.LEFT.cash", "--frames", "1", "Tills.RIGHT.cash"}))) {
    merged.push_back(entry.at("value"));
    CHECK(entry.at("path") == (merged.back() > 0 ? "Tills.LEFT.cash" : "Tills.RIGHT.cash"));
  }
  CHECK(merged == turns);

  std::vector<int> of_all;
  for (const Json& entry : changes_among(ask({"history", reel, "Tills.Till.cash", "Tills.turn"}))) {
    if (entry.at("path") == "Tills.Till.cash") of_all.push_back(entry.at("value"));
  }
  REQUIRE(of_all.back() == 100);
  of_all.pop_back();
  CHECK(of_all == turns);

  const Json overwritten = ask({"when", reel, "Tills.Till.cash == -2"});
  CHECK(overwritten.at("certainty") == "exact");
  CHECK(overwritten.at("writer").at("thread") == "clerk");
  CHECK(overwritten.at("object_path") == "Tills.RIGHT");
  CHECK(ask({"when", reel, "Tills.Till.cash != 0", "--all"}).size() == 3);

  const Json rows = ask({"history", reel, "Tills.Till.cash", "--by-writer"});
  REQUIRE(rows.size() == 4);
  CHECK(rows.back().at("count") == 1);
  for (const std::string label : {"pay in", "pay out", "pay in again"}) {
    const Json row = item_with(rows, "line", line_labelled("Tills.java", label));
    CHECK(row.at("count") == 4);
    CHECK(row.at("thread") == (label == "pay out" ? "clerk" : "main"));
  }
}

}  // namespace
}  // namespace heapreel::test
