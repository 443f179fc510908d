#include <algorithm>

#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {
namespace {

Json row_with(const Json& rows, const std::string& key, const std::string& value) {
  const auto row = std::find_if(rows.begin(), rows.end(), [&](const Json& each) { return each[key] == value; });
  return row != rows.end() ? *row : Json();
}

bool has_births_or_deaths_in_program(const Json& diff) {
  return std::any_of(diff["classes"].begin(), diff["classes"].end(),
                     [](const Json& row) { return row["class"].get<std::string>().starts_with("Shop"); });
}

// Shop's "change" command ran between the states.
Json check_three_changes(const std::string& before, const std::string& after) {
  Json diff = ask({"diff", before, after}, 1);
  const Json related = row_with(diff["changes"], "path", "Shop.ORDERS[7].related");
  REQUIRE(related.is_object());
  CHECK(changes_in(diff, "Shop") ==
        Words{"Shop.BY_CUSTOMER[\"ann\"].cents: 100000 -> -1",
              "Shop.ORDERS[7].related: " + related["before"].dump() + " -> " + related["after"].dump(),
              "Shop.SETTINGS.timeout: 30 -> 45"});
  CHECK(ask({"get", before, related["before"].get<std::string>() + ".id"})["value"] == 3);
  CHECK(ask({"get", after, related["after"].get<std::string>() + ".id"})["value"] == 400);
  CHECK(diff["changes_in_program"] == 3);
  CHECK_FALSE(has_births_or_deaths_in_program(diff));
  CHECK(diff["pages_changed"] > 0);
  return diff;
}

TEST_CASE("diff of two cores lists three changes across a full collection, and no other in the program") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Scratch scratch;
  Process shop(dumpable(jvm.java(kSmallJvm + Words{"Shop"})));
  order(shop, "hello");
  const std::string before = gcore(shop, scratch / "before");
  order(shop, "change");
  order(shop, "collect");
  const std::string after = gcore(shop, scratch / "after");

  CHECK(ask({"objects", before, "Shop$Order"}) != ask({"objects", after, "Shop$Order"}));
  const Json matching = check_three_changes(before, after)["matching"];
  CHECK(matching["exact"] == 0);
  CHECK(matching["unmatched_after"].get<double>() < 0.1 * matching["objects_after"].get<double>());
}

TEST_CASE("diff reads the kernel's cores") {
  if (!has_kernel_cores()) return;
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  Process shop(dumpable(jvm.java(kSmallJvm + Words{"Shop"})), scratch.path());
  order(shop, "hello");
  const std::string before = gcore(shop, scratch / "before");
  order(shop, "change");
  order(shop, "collect");
  const std::string after = kernel_core(shop, scratch.path());
  check_three_changes(before, after);

  // The kernel puts the notes first.
  std::filesystem::resize_file(after, program_headers(after)[0].p_offset + 100);
  CHECK(contains(run_expecting(2, heapreel({"histogram", after})).err, "has lost notes"));
  const Json diff = ask({"diff", before, after});
  CHECK(diff["pages_compared"] == 0);
  CHECK_FALSE(diff["missing"].empty());
}

TEST_CASE("diff shows growth, filters, and prints a short summary") {
  const Scratch scratch;
  Process shop(dumpable(default_jvm().java(kSmallJvm + Words{"Shop"})));
  order(shop, "hello");
  const std::string before = gcore(shop, scratch / "before");
  for (const char* command : {"change", "grow", "visit"}) order(shop, command);
  const std::string after = gcore(shop, scratch / "after");

  const Json diff = ask({"diff", before, after}, 1);
  CHECK(diff["matching"]["shape"] == 0);
  CHECK(diff["classes"][0]["class"] == "Shop$Receipt");
  CHECK(diff["classes"][0]["born"] == 40);
  CHECK(diff["classes"][0]["growth_bytes"] == 40 * 16);
  CHECK(row_with(diff["classes"], "class", "Shop$Order")["gone"] == 1);
  CHECK(row_with(diff["changes"], "path", "Shop.RECEIPTS.size")["after"] == 40);
  CHECK(changes_in(diff, "Shop$OnStack").size() == 1);
  for (const Json& change : diff["changes"]) {
    CAPTURE(change);
    if (change["in_program"]) CHECK(ask({"get", after, change["path"]}).contains("value"));
  }

  const Json statics = ask({"diff", before, after, "--statics"}, 1);
  CHECK(changes_in(statics, "Shop$OnStack").empty());
  CHECK(changes_in(statics, "Shop$Settings").size() == 2);

  const Json filtered = ask({"diff", before, after, "--class", "Shop$Settings"}, 1);
  CHECK(filtered["changes"].size() == 2);
  CHECK(filtered["classes"].empty());
  CHECK(ask({"diff", before, after, "--class", "Shop$Pinned"}, 0)["changes"].empty());
  CHECK(contains(run_expecting(2, heapreel({"diff", before, after, "--class", "Shop$Nothing"})).err, "Shop$Nothing"));
  CHECK(ask({"diff", before, after, "--limit", "1"}, 1)["changes"].size() == 2);
  CHECK(ask({"diff", after, after}, 0)["pages_changed"] == 0);

  const std::string text = run_expecting(1, heapreel({"diff", before, after})).out;
  CAPTURE(text);
  CHECK(contains(text, "Shop.SETTINGS.timeout: 30 -> 45"));
  CHECK(contains(text, "unmatched"));
  CHECK(contains(text, "south"));
  CHECK_FALSE(contains(text, "\x1b"));
  CHECK(text.find("Shop$Order\n") < text.find("java.lang.Object[]\n"));
  CHECK(std::count(text.begin(), text.end(), '\n') <= 80);
}

TEST_CASE("diff compares epochs with each other and with cores") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string recording = scratch / "run.reel";
  Process shop(dumpable(
      jvm.record(recording, {"--interval", "0", "--exact"}, kSmallJvm + jvm.own_page_flags() + Words{"Shop"})));
  order(shop, "fit door");
  order(shop, "mark quiet");
  const std::string core = gcore(shop, scratch / "core");
  for (const char* command : {"open", "mark opened", "hello", "mark later", "change", "collect", "mark changed"}) {
    order(shop, command);
  }
  REQUIRE(shop.finish().status == 0);

  for (const Words& pair : {Words{recording + "@mark:quiet", core}, Words{core, recording + "@mark:quiet"}}) {
    const Json diff = Json::parse(run(heapreel({"diff", "--json"}) + pair).out);
    CHECK(diff["changes_in_program"] == 0);
    CHECK_FALSE(has_births_or_deaths_in_program(diff));
    CHECK(diff["matching"]["objects_after"] > 502);
    CHECK(diff["pages_compared"] > 0);
  }
  CHECK(changes_in(ask({"diff", core, recording + "@mark:opened"}, 1), "Shop") == Words{"Shop$Door.opened: 1 -> 2"});

  const Json polluted = ask({"diff", recording + "@mark:quiet", recording + "@mark:later", "--statics"}, 1);
  REQUIRE(changes_in(polluted, "Shop") == Words{"Shop$Door.opened: 1 -> 2"});
  const Json change = row_with(polluted["changes"], "path", "Shop$Door.opened");
  CHECK(change["certainty"] == "first-touch");
  CHECK(change["writer"]["thread"] == "main");
  CHECK(change["writer"]["frames"][0]["line"] == line_labelled("Shop.java", "opens"));
  CHECK(ask({"epochs", recording})[change["epoch"].get<size_t>()]["marks"] == Json{"opened"});
  check_three_changes(recording + "@mark:later", recording + "@mark:changed");
}

}  // namespace
}  // namespace heapreel::test
