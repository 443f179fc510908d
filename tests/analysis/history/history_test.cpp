#include <fmt/format.h>

#include <map>
#include <sstream>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

const Words kSmallHeap = {"-Xms96m", "-Xmx96m", "-Xmn24m"};

// What MutatedGraph printed.
struct Truth {
  std::vector<Json> marks;
  std::map<std::string, std::vector<Json>> stores;  // By path. Each has the epoch that it was made in.

  Truth(const std::string& output, const Json& epochs) {
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
      Json item = Json::parse(line);
      item["epoch"] = epochs.at(fmt::format("m{}", marks.size()));
      (item.contains("mark") ? marks : stores[item["store"]]).push_back(item);
    }
  }
};

void check_values(const std::string& reel, const Json& mark) {
  const std::string state = reel + "@mark:" + mark["mark"].get<std::string>();
  CAPTURE(state);
  const Json statics = ask({"get", state, "MutatedGraph", "--depth", "4", "--limit", "1051"}).at("value");
  CHECK(statics.at("total") == mark["total"]);
  CHECK((statics.at("guest").is_null() ? Json() : statics["guest"].at("value").at("serial")) == mark["guest"]);

  const Json nodes = statics.at("NODES").at("value");
  for (const Json& expected : mark["nodes"]) {
    const Json& node = nodes.at(expected["id"].get<int>());
    Json fields = node.at("value");
    fields["cells"] = Json(fields.at("cells").at("value").at(1050));
    for (size_t id = 0; id < nodes.size(); ++id) {
      if (fields["next"].is_object() && fields["next"].at("address") == nodes[id].at("address")) fields["next"] = id;
    }
    CHECK(fields == expected);
  }
}

// Returns how many entries name a writer.
int check_writers(const Json& entries, const std::vector<Json>& stores) {
  int named = 0;
  for (const Json& entry : entries) {
    CAPTURE(entry);
    CHECK((entry.at("certainty") == "unknown") == entry.at("writer").is_null());
    if (entry["writer"].is_null() || entry.at("event") != "changed") continue;
    ++named;
    const bool is_node = entry.at("type") == "MutatedGraph$Node";
    CHECK(std::any_of(stores.begin(), stores.end(), [&](const Json& store) {
      return store["epoch"] == entry["epoch"] && (is_node || store["value"] == entry["value"]) &&
             store["thread"] == entry["writer"].at("thread") &&
             store["line"] == entry["writer"].at("frames").at(0).at("line");
    }));
  }
  return named;
}

// A change is listed for just those marks at which the program saw one, so no move is shown as a change.
void check_changes(const Json& entries, const Truth& truth, int id, const std::string& field) {
  std::vector<Json> expected;
  for (size_t index = 1; index < truth.marks.size(); ++index) {
    if (truth.marks[index]["nodes"][id][field] != truth.marks[index - 1]["nodes"][id][field]) {
      expected.push_back(truth.marks[index]["epoch"]);
    }
  }
  std::vector<Json> listed;
  for (const Json& entry : entries) {
    if (entry["epoch"] > truth.marks.front()["epoch"]) listed.push_back(entry["epoch"]);
  }
  CHECK(listed == expected);
}

// From the middle of the run, through young and full collections on both sides.
void check_history_of_address(const std::string& reel, const Truth& truth) {
  const std::string address = ask({"get", reel + "@mark:m9", "MutatedGraph.NODES[1]"}).at("address");
  const Json entries = ask({"history", reel + "@mark:m9", address});
  CHECK(entries.at(0).at("epoch") == truth.marks[0]["epoch"]);
  CHECK(entries.at(0).at("identity") == "matched");
  std::map<std::string, Json> by_field;
  for (const Json& entry : entries) by_field[entry.value("field", "")].push_back(entry);
  for (const char* field : {"count", "next", "name", "wide", "flag"}) {
    CAPTURE(field);
    check_changes(by_field[field], truth, 1, field);
    const auto stores = truth.stores.find(std::string("NODES[1].") + field);
    if (stores != truth.stores.end()) check_writers(by_field[field], stores->second);
  }
  CHECK(by_field["cells"].is_null());
}

TEST_CASE("get and history agree with a program that mutates a graph through collections and class unloading") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const std::string seed = std::to_string(jvm.major * 10 + jvm.collector.size());
  const Outcome outcome =
      run_expecting(0, jvm.record(reel, {"--interval", "0", "--exact"}, kSmallHeap + Words{"MutatedGraph", seed}));
  const Truth truth(outcome.out, epochs_of_marks(reel));
  REQUIRE(truth.marks.size() == 20);
  for (const Json& mark : truth.marks) check_values(reel, mark);
  CHECK(ask({"objects", reel + "@mark:m3", "MutatedGraph$Guest"}).size() == 1);
  CHECK(contains(refusal({"objects", reel + "@mark:m5", "MutatedGraph$Guest"}), "no class"));

  int named = check_writers(ask({"history", reel, "MutatedGraph.total"}), truth.stores.at("total"));
  for (const auto& [path, stores] : truth.stores) {
    // Two nodes stand for all, except for the arrays' elements, which each have a page of their own.
    if (!path.starts_with("NODES[0]") && !path.starts_with("NODES[3]") && !path.ends_with("cells[1050]")) continue;
    CAPTURE(path);
    const Json entries = ask({"history", reel, "MutatedGraph." + path});
    named += check_writers(entries, stores);
    check_changes(entries, truth, path[6] - '0', path.substr(9, path.find('[', 9) - 9));
  }
  named += check_writers(ask({"history", reel, "MutatedGraph.SLOW[1050]"}), truth.stores.at("SLOW[1050]"));
  CHECK(named >= 10);
  check_history_of_address(reel, truth);
  CHECK(ask({"verify", reel, "--heap"}).at("heap_damage").is_null());
}

TEST_CASE("no wrong writer is named for compiled code on two threads, with clock cuts and collections") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  run_expecting(0, jvm.record(reel, {"--interval", "5ms", "--exact"}, kSmallHeap + Words{"-Xbatch", "HotWriters"}));
  const Json warm = epochs_of_marks(reel).at("warm");
  const std::array lines = {line_labelled("HotWriters.java", "even"), line_labelled("HotWriters.java", "odd")};
  int compiled = 0;
  for (int index = 0; index < 8 << 10; index += 1 << 10) {
    for (const Json& entry : ask({"history", reel, fmt::format("HotWriters.SLOTS[{}].value", index)})) {
      // These lines are often overwritten within an epoch, so most of their stores are only leads.
      const Json& store = entry.at(contains(entry.at("reason").dump(), "does not always last") ? "lead" : "writer");
      if (store.is_null() || entry["epoch"] <= warm) continue;
      CAPTURE(index, entry);
      const int value = entry.at("value");
      CHECK(store.at("thread") == ((value & 2) != 0 ? "other" : "main"));
      const Json& frame = store.at("frames").at(0);
      const int line = lines.at(value & 1);
      CHECK((frame.at("line").is_null() ? item_with(store.at("candidates"), "line", line) : frame).at("line") == line);
      compiled += frame.at("tier") != "interpreted" ? 1 : 0;
    }
  }
  CHECK(compiled >= 5);
}

class SingleStores {
 public:
  explicit SingleStores(const Jvm& jvm) {
    run_expecting(
        0, jvm.record(reel, {"--interval", "0", "--exact"}, kSmallHeap + jvm.own_page_flags() + Words{"SingleStores"}));
    epochs = epochs_of_marks(reel);
  }

  std::string at(const std::string& mark) const { return reel + "@mark:" + mark; }

  Json change(const std::string& path, const std::string& mark) const {
    return item_with(ask({"history", reel, "SingleStores." + path}), "epoch", epochs.at(mark));
  }

  Scratch scratch;
  std::string reel = scratch / "run.reel";
  Json epochs;
};

void check_first_touch(const Json& entry, const std::string& label) {
  CAPTURE(label, entry);
  REQUIRE(entry.at("certainty") == "first-touch");
  CHECK(entry["writer"].at("thread") == "main");
  CHECK(entry["writer"].at("frames").at(0).at("class") == "SingleStores");
  CHECK(entry["writer"]["frames"][0].at("line") == line_labelled("SingleStores.java", label));
}

void check_only_a_lead(const Json& entry, int value, const std::string& reason) {
  CAPTURE(entry);
  CHECK(entry.at("value") == value);
  CHECK(entry.at("certainty") == "unknown");
  CHECK(entry.at("writer").is_null());
  CHECK(entry.at("lead").is_object());
  CHECK(contains(entry.at("reason"), reason));
}

void check_moved_object(const SingleStores& run) {
  const Json before = ask({"get", run.at("alone"), "SingleStores.cells[0]"}).at("address");
  const Json after = ask({"get", run.at("moved"), "SingleStores.cells[0]"}).at("address");
  REQUIRE(before != after);
  for (const auto& [mark, address] : {std::pair("alone", before), {"moved", after}}) {
    const Json entries = ask({"history", run.at(mark), address.get<std::string>() + ".value"});
    CHECK(item_with(entries, "value", 11).at("owner") == before);
    CHECK(item_with(entries, "value", 22).at("owner") == after);
    CHECK(item_with(entries, "value", 22).at("identity") == "exact");
    check_first_touch(item_with(entries, "value", 22), "before a move");
  }
  CHECK(run.change("cells[0]", "moved").is_null());
  CHECK(run.change("cells[0]", "compacted").is_null());

  const Json writes = ask({"writes", run.reel, "--epoch", "mark:moved", "--class", "SingleStores.Cell"});
  REQUIRE(writes.size() == 1);
  CHECK(writes[0].at("class") == "SingleStores$Cell");
  CHECK(writes[0].at("field") == "value");
  CHECK(contains(refusal({"writes", run.reel, "--class", "SingleStores$Sell"}), "did you mean SingleStores$Cell"));

  const Json why = ask({"why", run.at("compared"), "SingleStores.cells[1].link"});
  CHECK(why.at("since") == run.epochs["ready"]);
}

void check_reused_address(const SingleStores& run) {
  const Json arrays = ask({"get", run.at("reused"), "SingleStores.arrays"}).at("value");
  const int line = line_labelled("SingleStores.java", "into a doomed array");
  constexpr uint64_t kDataOffset = 16;
  for (const Json& write : ask({"writes", run.reel, "--epoch", "mark:reused", "--class", "long[]"})) {
    for (size_t index = 0; index < arrays.size() && write["frames"].at(0).at("line") == line; ++index) {
      const uint64_t element = (number_of(write["address"]) - number_of(arrays[index]["address"]) - kDataOffset) / 8;
      if (element >= arrays[index].at("length")) continue;
      CHECK(write.at("field") == "[8192]");
      const Json entry = run.change(fmt::format("arrays[{}][{}]", index, element), "reused");
      CHECK(entry.at("value") == 77);
      CHECK(entry.at("writer").is_null());
      return;
    }
  }
  FAIL("no new array took the place of a logged store");
}

TEST_CASE("a page's only store is named as the writer, and a doubtful store never is") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const SingleStores run(jvm);
  check_first_touch(run.change("cells[0].value", "alone"), "alone");
  check_first_touch(run.change("cells[0].value", "moved"), "before a move");
  check_first_touch(run.change("cells[1].link", "linked"), "link before a move");
  check_first_touch(run.change("Tally.count", "compacted"), "before a full collection");
  check_only_a_lead(run.change("cells[2].value", "overwritten"), 44, "overwritten");
  check_only_a_lead(run.change("atomic.value", "compared"), 55, "compare-and-set");
  check_moved_object(run);
  check_reused_address(run);

  check_first_touch(ask({"when", run.reel, "SingleStores.cells[0].value > 11"}), "before a move");
  CHECK(ask({"when", run.reel, "SingleStores.cells[1].link != null"}).at("epoch") == run.epochs["linked"]);
  CHECK(ask({"when", run.reel, "SingleStores.cells[2].value == 33"}).at("epoch").is_null());
  CHECK(contains(refusal({"when", run.reel, "SingleStores.Tally.count == \"one\""}), "cannot be compared"));
}

TEST_CASE("every form of STATE names a state, and --at-gc shows both sides of a collection") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  run_expecting(0, jvm.record(reel, {"--interval", "0", "--at-gc"}, kSmallHeap + Words{"SingleStores"}));
  const Json epochs = ask({"epochs", reel});
  const Json moved = item_with(epochs, "marks", Json::array({"moved"}));
  const auto cell_at = [&](const std::string& time) { return ask({"get", reel + time, "SingleStores.cells[0]"}); };

  const Json before = cell_at("@before-gc:" + moved.at("collections").dump());
  const Json after = cell_at("@after-gc:" + moved.at("collections").dump());
  CHECK(before.at("value").at("value") == 22);
  CHECK(before["address"] == cell_at("@mark:alone")["address"]);
  CHECK(before["address"] != after["address"]);
  CHECK(after == cell_at("@mark:moved"));
  CHECK(after == cell_at("@" + moved["epoch"].dump()));
  CHECK(after == cell_at(fmt::format("@{:.6f}s", moved["time_s"].get<double>() - 0.00049)));
  CHECK(cell_at("@last") == cell_at(""));
  CHECK(contains(refusal({"get", reel + "@first", "SingleStores.cells[0]"}), "loaded class"));
  const std::string start_of_day = ask({"info", reel}).at("started").get<std::string>().substr(11, 8);
  CHECK(ask({"histogram", reel + "@" + start_of_day}) == ask({"histogram", reel + "@first"}));
  CHECK(ask({"verify", reel, "--heap"}).at("ok") == true);

  // Away from marks the stacks are there too, and what they hold is labelled.
  const Json main = item_with(ask({"threads", reel + "@before-gc:" + moved["collections"].dump()}), "name", "main");
  CHECK(main.at("exact_roots") == false);
  const Json target = item_with(item_with(main.at("frames"), "method", "beforeMove").at("objects"), "slot", 0);
  CHECK(target.at("address") == before["address"]);
  CHECK(target.at("conservative") == true);
}

}  // namespace
}  // namespace heapreel::test
