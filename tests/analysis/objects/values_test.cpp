#include <fmt/format.h>

#include <random>
#include <set>
#include <sstream>

#include "analysis/objects/path.h"
#include "analysis/objects/value_view.h"
#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// A recording with states at its marks only, and the lines that the program printed.
struct ValuesRun {
  ValuesRun(const Jvm& jvm, const Words& program, const Words& options = {}) {
    std::istringstream out(run_expecting(0, jvm.record(reel, Words{"--interval", "0"} + options, program)).out);
    for (std::string line; std::getline(out, line);) printed.push_back(line);
  }

  std::string at(size_t mark) const { return fmt::format("{}@mark:{}", reel, mark); }
  Json pantry(const std::string& path, const Words& options = {}) const {
    return ask(Words{"get", at(3), "Pantry." + path} + options);
  }
  std::string pantry_refusal(const std::string& path) const { return refusal({"get", at(3), "Pantry." + path}); }

  // Its values, up to the last mark.
  Json history(const std::string& path) const {
    Json values = Json::array();
    const Json last = epochs_of_marks(reel).at("3");
    for (const Json& entry : ask({"history", reel, path})) {
      if (entry.at("epoch") <= last) values.push_back(entry.at("value"));
    }
    return values;
  }

  // The mark at which the comparison first holds, or "never".
  std::string first_mark(const std::string& comparison) const {
    const Json found = ask({"when", reel, comparison});
    const Json epochs = epochs_of_marks(reel);
    for (const auto& [mark, epoch] : epochs.items()) {
      if (found.is_object() && found.value("epoch", Json()) == epoch) return mark;
    }
    return "never";
  }

  Scratch scratch;
  std::string reel = scratch / "run.reel";
  Words printed;
};

Json map_entries(std::initializer_list<std::pair<Json, Json>> pairs) {
  Json entries = Json::array();
  for (const auto& [key, value] : pairs) entries.push_back({{"key", key}, {"value", value}});
  return entries;
}

// An enum constant is spelled bare. No word of Shuffled is all capitals.
std::string spelled_key(const Json& key) {
  const bool is_constant = key.is_string() && key.get<std::string>().find_first_of("aw") == std::string::npos;
  return is_constant ? key.get<std::string>() : key.dump();
}

void check_one_element(const std::string& state, const std::string& path, const Json& truth, std::mt19937& random) {
  const Json& items = truth.at("value");
  const size_t index = random() % items.size();
  const Json& item = items[index];
  if (truth.at("kind") == "map") {
    CHECK(value_at(state, fmt::format("{}[{}]", path, spelled_key(item.at("key")))) == item.at("value"));
  } else {
    const std::string step = truth.at("kind") == "set" ? spelled_key(item) : std::to_string(index);
    CHECK(value_at(state, fmt::format("{}[{}]", path, step)) == item);
  }
}

// The command line has no option for a page, which a debugger asks for.
void check_pages(const ValuesRun& run, size_t mark, const Json& truths) {
  const uint64_t epoch = epochs_of_marks(run.reel).at(std::to_string(mark));
  const analysis::State state(std::make_shared<analysis::Timeline>(run.reel), epoch);
  for (size_t index = 0; index < truths.size(); ++index) {
    CAPTURE(truths[index].at("type"));
    const auto path = analysis::Path::parse(fmt::format("Shuffled.ALL[{}]", index));
    const analysis::ValueView whole = view_at(state, path, {.limit = 1000});
    const analysis::ValueView page = view_at(state, path, {.limit = 3, .start = 2});
    const size_t size = truths[index].at("value").size();
    const size_t width = truths[index].at("kind") == "map" ? 2 : 1;
    REQUIRE(page.children.size() == (std::clamp<size_t>(size, 2, 5) - 2) * width);
    CHECK(page.truncated == (size > 5));
    CHECK(!page.mid_change);
    for (size_t child = 0; child < page.children.size(); ++child) {
      const analysis::ValueView& shown = page.children[child];
      CHECK(shown.address == whole.children.at(2 * width + child).address);
      if (!shown.slot_address || !shown.address) continue;
      CHECK(
          state.objects().object_at(shown.slot_owner).value_or(hotspot::Object{}).range().contains(shown.slot_address));
      CHECK(state.objects().read({shown.slot_address, hotspot::Type::kReference}) == hotspot::Value::of(shown.address));
    }
  }
}

TEST_CASE("values: each container equals its own iterator") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const unsigned seed = Catch::rngSeed() + jvm.major;
  CAPTURE(jvm, seed);
  const ValuesRun run(jvm, {"Shuffled", std::to_string(seed)});
  REQUIRE(run.printed.size() == 3);
  std::mt19937 random(seed);
  std::set<Json> indexed;
  for (size_t round = 0; round < run.printed.size(); ++round) {
    const Json truths = Json::parse(run.printed[round]);
    const Json found = ask({"get", run.at(round), "Shuffled.ALL", "--depth", "2", "--limit", "1000"}).at("value");
    REQUIRE(found.size() == truths.size());
    for (size_t index = 0; index < truths.size(); ++index) {
      const Json& truth = truths[index];
      CAPTURE(round, index, truth.at("type"));
      CHECK(found[index].at("type") == truth.at("type"));
      CHECK(found[index].value("length", Json()) == truth.at("value").size());
      CHECK(!found[index].contains("mid_change"));
      CHECK(!found[index].contains("fields"));
      // The JDK shares its empty containers, and one that is shown already is an address.
      if (truth.at("value").empty() && found[index].at("value").is_string()) continue;
      CHECK(found[index].at("value") == truth.at("value"));
      if (truth.at("value").empty() || !indexed.insert(truth.at("type")).second) continue;
      check_one_element(run.at(round), fmt::format("Shuffled.ALL[{}]", index), truth, random);
    }
    if (round == 0) check_pages(run, round, truths);
  }
}

TEST_CASE("values: each plain value equals its toString") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const unsigned seed = Catch::rngSeed() + jvm.major;
  CAPTURE(jvm, seed);
  const ValuesRun run(jvm, {"PlainValues", std::to_string(seed)});
  const Json found = ask({"get", run.reel + "@mark:made", "PlainValues.ALL", "--limit", "9999"}).at("value");
  REQUIRE(found.size() == run.printed.size());
  REQUIRE(found.size() > 1000);
  for (size_t index = 0; index < found.size(); ++index) {
    const Json& value = found[index].is_object() ? found[index].at("value") : found[index];
    CHECK((value.is_string() ? value.get<std::string>() : value.dump()) == run.printed[index]);
  }
}

void check_broken_containers(const ValuesRun& run) {
  const Json broken = run.pantry("BROKEN", {"--depth", "2"}).at("value");
  REQUIRE(broken.size() == 18);
  for (const Json& each : broken) {
    CAPTURE(each);
    CHECK(each.value("mid_change", false));
  }
  // A loop gives each element once.
  CHECK(broken[0].at("value") == Json{0, 1, 2, 3, 4});
  CHECK(broken[3].at("value").size() == 5);
  CHECK(contains(run_expecting(0, heapreel({"get", run.at(3), "Pantry.BROKEN[0]"})).out, "in the middle of a change"));
  CHECK(contains(run.pantry_refusal("BROKEN[0][5]"), "in the middle of a change"));
  CHECK(contains(run.pantry_refusal("BROKEN[17][1]"), "in the middle of a change"));
  CHECK(run.pantry("ITSELF").at("type") == "java.util.concurrent.atomic.AtomicReference");
  CHECK(contains(run.pantry_refusal("ITSELF.absent"), "has no field"));
}

void check_own_state(const ValuesRun& run) {
  const Json shelf = run.pantry("SHELF");
  CHECK(shelf.at("value") == map_entries({{"tea", 1}}));
  CHECK(shelf.at("length") == 1);
  CHECK(shelf.at("fields") == Json{{"label", "top"}, {"size", 99}});
  CHECK(contains(run_expecting(0, heapreel({"get", run.at(3), "Pantry.SHELF"})).out, "label = \"top\""));
  CHECK(run.pantry("GUARDED_SHELF", {"--depth", "2"}).at("fields").at("m").at("fields") == shelf.at("fields"));
  CHECK(contains(run_expecting(0, heapreel({"objects", run.at(3), "Pantry.Shelf"})).out, "{label=\"top\", size=99}"));
  CHECK(run.pantry("TICKET").at("value") == Json{{"value", 0}, {"owner", "ann"}});
  CHECK(run.pantry("SETTINGS", {"--depth", "2"}).at("fields").at("defaults").at("value") ==
        map_entries({{"mode", "plain"}}));
  CHECK(run.pantry("UNSETTLED").at("value").contains("fastTime"));
  CHECK(run.pantry("QUEUE", {"--raw"}).at("value").at("size") == 2);
  CHECK(run.pantry("COUNTER", {"--raw"}).at("value") == Json{{"value", 30}});
  CHECK(run.pantry("SHELF.root.key").at("value") == "tea");
}

void check_holders_and_keys(const ValuesRun& run) {
  Json held = Json::array();
  for (const Json& each : run.pantry("OPTIONALS", {"--depth", "2"}).value("value", Json())) {
    held.push_back(each.is_object() ? each.at("value") : each);
  }
  held[6] = Json(held.at(6).at("value"));
  CHECK(held == Json{"x", nullptr, 0, nullptr, -5, 0.5, {1, 2}});
  CHECK(run.pantry("OPTIONALS[6][1]").at("value") == 2);
  CHECK(run.pantry("CURRENT.price").at("value") == "3");
  CHECK(contains(run.pantry_refusal("OPTIONALS[1].x"), "holds nothing"));
  CHECK(run.pantry("BY_VALUE[1.0]").at("value") == "short");
  CHECK(run.pantry("BY_VALUE[1.00]").at("value") == "long");
  CHECK(run.pantry("BY_VALUE[\"2024-02-29\"]").at("value") == "leap");
  CHECK(contains(run.pantry_refusal("SEEN[9]"), "no such element"));
  CHECK(contains(run.pantry_refusal("QUEUE[2]"), "the length is 2"));
  CHECK(run.pantry("DELAYED[0]").at("address") == run.pantry("TIMER.workQueue[0]").at("address"));
}

void check_thread_locals(const ValuesRun& run) {
  CHECK(run.pantry("LOCAL[\"worker-1\"]").at("value") == "of worker-1");
  CHECK(run.pantry("INHERITED[\"worker-1\"]").at("value") == "from main");
  Json all = run.pantry("LOCAL").at("value");
  std::sort(all.begin(), all.end());
  CHECK(all == map_entries({{"twin", "of twin"}, {"twin", "of twin"}, {"worker-1", "of worker-1"}}));
  CHECK(contains(run.pantry_refusal("LOCAL[\"main\"]"), "no such thread has a value"));
  const std::string twins = run.pantry_refusal("LOCAL[\"twin\"]");
  REQUIRE(contains(twins, "several threads"));
  const size_t last = twins.rfind("0x");
  CHECK(run.pantry("LOCAL[" + twins.substr(last, twins.size() - last - 1) + "]").at("value") == "of twin");
}

void check_value_changes(const ValuesRun& run) {
  CHECK(run.history("Pantry.COUNTER") == Json{0, 10, 20, 30});
  CHECK(run.history("Pantry.LOG") == Json{"0", "01", "012", "0123"});
  CHECK(run.history("Pantry.QUEUE[0]") == Json{10, 11, 12, 13});
  CHECK(run.history("Pantry.SEEN.size") == Json{1, 2, 3, 4});
  CHECK(run.history("Pantry.SORTED[\"k\"]") == Json{0, 1, 2, 3});
  CHECK(run.history("Pantry.same") == Json{"7.0"});
  const Json changes = ask({"diff", run.at(1), run.at(2), "--statics"}, 1).at("changes");
  CHECK(item_with(changes, "path", "Pantry.deadline").at("after") == "1970-01-01T00:00:01Z");
  CHECK(item_with(changes, "path", "Pantry.same").is_null());
  CHECK(contains(refusal({"history", run.reel, "Pantry.QUEUE[0..1]"}), "a range needs an array"));

  CHECK(run.first_mark("Pantry.COUNTER > 15") == "2");
  CHECK(run.first_mark("Pantry.LOG == \"012\"") == "2");
  CHECK(run.first_mark("Pantry.JAR.price == 2.5") == "0");
  CHECK(run.first_mark("Pantry.JAR.price > 2.5") == "3");
  CHECK(run.first_mark("Pantry.JAR.note == \"round 2\"") == "2");
  CHECK(run.first_mark("Pantry.HUGE == 123456789012345678901234567890") == "0");
  CHECK(run.first_mark("Pantry.HUGE >= 123456789012345678901234567891") == "never");
  CHECK(run.first_mark("Pantry.deadline > \"1970-01-01T00:00:01Z\"") == "3");
  CHECK(run.first_mark("Pantry.PAUSE == \"PT1M30S\"") == "0");
  CHECK(contains(refusal({"when", run.reel, "Pantry.PAUSE < \"PT2M\""}), "only == and !="));
  CHECK(run.first_mark("Pantry.Jar.price < 2") == "1");
  CHECK(contains(refusal({"when", run.reel, "Pantry.Jar.uses > 2"}), "changes in place"));
}

TEST_CASE("values: paths, histories and broken containers") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const ValuesRun run(jvm, {"Pantry"});
  check_broken_containers(run);
  check_own_state(run);
  check_holders_and_keys(run);
  check_thread_locals(run);
  check_value_changes(run);
}

TEST_CASE("values: a traced or watched store is compared by its contents") {
  const Words log = GENERATE(Words{"--trace", "Pantry.Jar"}, Words{"--watch", "Pantry.JAR.price"});
  CAPTURE(log);
  const ValuesRun run(default_jvm(), {"Pantry"}, log);
  // No state has this value in the field.
  for (const char* comparison : {"Pantry.JAR.price < 0", "Pantry.Jar.price < 0"}) {
    const Json found = ask({"when", run.reel, comparison});
    CHECK(found.at("value") == "-0.10");
    CHECK(found.at("certainty") == "exact");
  }
  CHECK(run.first_mark("Pantry.Jar.note == \"round 2\"") == "2");
}

TEST_CASE("values: the advice for a path through a container is one that a watch can follow") {
  const ValuesRun run(default_jvm(), {"Pantry"});
  // The first entry has no writer, and so has advice.
  const auto advised = [&](const std::string& path) {
    return ask({"history", run.reel, "Pantry." + path}).at(0).value("rerun", Json()).dump();
  };
  const std::vector<std::pair<std::string, std::string>> spellings = {{"GUARDED[\"k\"]", "GUARDED.m[\"k\"]"},
                                                                      {"VECTOR[1]", "VECTOR.elementData[1]"},
                                                                      {"SEEN.size", "SEEN.map.size"},
                                                                      {"CURRENT.price", "CURRENT.value.price"}};
  Words watches;
  for (const auto& [typed, watched] : spellings) {
    const std::string quoted = Json("Pantry." + watched).dump();
    CHECK(contains(advised(typed), quoted.substr(1, quoted.size() - 2)));
    watches = watches + Words{"--watch", "Pantry." + watched};
  }
  for (const char* path : {"SORTED[\"k\"]", "QUEUE[0]", "LOCAL[\"worker-1\"]"})
    CHECK(!contains(advised(path), "--watch"));

  CHECK(contains(advised("JAR.uses"), "Pantry.JAR.uses.value"));
  CHECK(!contains(advised("LOG"), "--watch"));

  const ValuesRun again(default_jvm(), {"Pantry"}, watches + Words{"--watch", "Pantry.JAR.uses.value"});
  CHECK(contains(ask({"history", again.reel, "Pantry.JAR.uses"}).back().dump(), "history of Pantry.JAR.uses.value"));
  for (const auto& [typed, watched] : spellings) {
    CAPTURE(typed);
    const Json last = ask({"history", again.reel, "Pantry." + typed}).back();
    CHECK(last.at("certainty") == "exact");
    CHECK(last.at("watch") == "Pantry." + watched);
  }

  const Json counted = ask({"when", run.reel, "Pantry.COUNTER == 20"});
  CHECK(counted.at("certainty") == "first-touch");
  CHECK(counted.at("owner") == run.pantry("COUNTER").at("address"));
}

}  // namespace
}  // namespace heapreel::test
