// The small relatives of a query: `objects --where`, and `when` with two paths.

#include "sql/market.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("objects filters by --where, and shows --fields") {
  const Market market;
  const auto fields_where = [&](const std::string& type, const Words& options) {
    Json found = Json::array();
    for (const Json& item : ask(Words{"objects", market.at(3), type} + options)) found.push_back(item.at("fields"));
    std::sort(found.begin(), found.end());
    return found;
  };
  CHECK(fields_where("Market.Order", {"--where", "total < 0", "--fields", "id,total"}) ==
        Json::parse(R"([{"id": 3, "total": -5}])"));
  CHECK(fields_where("Market.Priced", {"--where", "total < 0", "--fields", "total, id"}) ==
        Json::parse(R"([{"id": null, "total": -7}, {"id": 3, "total": -5}])"));
  CHECK(fields_where("Market.Order", {"--where", "paid > total", "--where", "id != 3", "--fields", "paid"}) ==
        Json::parse(R"([{"paid": 500}])"));
  const Json shipped = market.truths[3]["by_status"][2];
  for (const char* condition : {"status == SHIPPED", "status == Market.Status.SHIPPED"})
    CHECK(fields_where("Market.Order", {"--where", condition, "--fields", "status"}).size() == shipped[1]);
  const Json named = market.truths[3]["by_name"][0];
  CHECK(fields_where("Market.Order", {"--where", "customer.name == " + named[0].dump(), "--fields", "customer.name"}) ==
        Json(named[1].get<size_t>(), {{"customer.name", named[0]}}));

  const auto text_of = [&](const Words& options) {
    return run_expecting(0, heapreel({"objects", market.at(3), "Market.Order"}) + options).out;
  };
  CHECK(text_of({"--where", "total < 0", "--fields", "id,total"}).ends_with("  3   -5\n"));
  CHECK(text_of({"--where", "total > 1000"}) == "It holds for no instance.\n");
  CHECK(std::ranges::count(text_of({"--limit", "all"}), '\n') == 160);
  CHECK(ask({"get", market.at(3), "Market.ORDERS", "--limit", "all"})["value"].size() == 160);
  CHECK(ask({"diff", market.at(0), market.at(1), "--limit", "all"}, 1) ==
        ask({"diff", market.at(0), market.at(1), "--limit", "0"}, 1));

  const auto refusal_of = [&](const Words& options) {
    return refusal(Words{"objects", market.at(3), "Market.Order"} + options);
  };
  CHECK(contains(refusal_of({"--where", "totl < 0"}), "did you mean total"));
  CHECK(contains(refusal_of({"--fields", "id,customer.nmae"}), "did you mean name"));
  CHECK(contains(refusal_of({"--where", "total == \"x\""}), "cannot be compared"));
  CHECK(contains(refusal_of({"--where", "customer < Market.ORDERS"}), "only == and !="));
  CHECK(contains(refusal_of({"--limit", "many"}), "a number, or all"));
}

TEST_CASE("when compares two paths") {
  const Market market(default_jvm(), {"--watch", "Market.Pool.open", "--trace", "Market.Order.status"});
  const Json epochs = epochs_of_marks(market.recording);
  const auto when = [&](const std::string& comparison) { return ask({"when", market.recording, comparison}); };

  const Json leak = when("Market.Pool.open != Market.Pool.LIVE.size");
  CHECK(leak["epoch"] == epochs["round2"]);
  CHECK(leak["value"] == 3);
  CHECK(leak["other_value"] == 2);
  CHECK(leak["writer"]["thread"] == "main");
  // The store was to the other side.
  const Json reversed = when("Market.Pool.LIVE.size < Market.Pool.open");
  CHECK(reversed["epoch"] == epochs["round2"]);
  CHECK(reversed["writer"].is_null());
  CHECK(reversed["lead"]["thread"] == "main");
  CHECK(when("Market.Pool.open < Market.Pool.LIVE.size")["epoch"].is_null());
  CHECK(when("Market.ORDERS[3].total < Market.ORDERS[3].paid")["epoch"] == epochs["round2"]);
  CHECK(when("Market.ORDERS[1] == Market.BY_CODE[\"code-1\"]")["epoch"] == epochs["round1"]);

  // A constant is as good as a literal, and so is tested at each store.
  CHECK(when("Market.Pool.open > Market.Pool.MOST") == when("Market.Pool.open > 2"));
  const Json shipped = when("Market.Order.status == SHIPPED");
  CHECK(shipped["certainty"] == "exact");
  CHECK(when("Market.Order.status == Market.Status.SHIPPED") == shipped);

  const Json overpaid = ask({"when", market.recording, "Market.Order.paid > Market.Order.total", "--all"});
  REQUIRE(overpaid.size() == 2);
  CHECK(value_at(market.at(2), overpaid[0]["owner"].get<std::string>() + ".id") == 3);
  CHECK(value_at(market.at(3), overpaid[1]["owner"].get<std::string>() + ".id") == 5);
  CHECK(when("Market.Order.paid > Market.nextId")["epoch"] == epochs["round3"]);

  const auto refusal_of = [&](const std::string& comparison) {
    return refusal({"when", market.recording, comparison});
  };
  CHECK(contains(refusal_of("Market.Pool.open == Market.Pool.LIFE.size"), "did you mean LIVE"));
  CHECK(contains(refusal_of("Market.Pool.open == Market.Pool.LIVE"), "cannot be compared"));
  CHECK(contains(refusal_of("Market.Pool.open == Market.Order.total"), "on the left"));
  CHECK(contains(refusal_of("Market.Order.total == Market.Customer.id"), "one instance"));
  CHECK(contains(refusal({"record", "-o", market.scratch / "never.reel", "--mark-when", "Pool.open != Pool.LIVE.size",
                          "--", "true"}),
                 "the right side must be a value"));
}

}  // namespace
}  // namespace heapreel::test
