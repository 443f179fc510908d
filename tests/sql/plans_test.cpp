// No result may depend on the query plan. A unary plus hides a column from the planner, CROSS JOIN fixes the order of a
// join, and a materialised copy of a table leaves all of the work to SQLite.

#include <fmt/format.h>

#include <random>

#include "sql/market.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

class QueryMaker {
 public:
  explicit QueryMaker(unsigned seed) : random_(seed) {}

  // Several spellings of one query.
  Words next() {
    const bool ranges = chance(2);
    const bool joins = chance(2);
    const std::string filter = condition(ranges, 2);
    const std::string link =
        pick({"~o.customer = ~c.address", "~c.id = ~o.customerId", "~o.note = ~c.address", "~o.total = ~c.id"}) +
        (ranges ? " and " + pick({"~c.epoch = ~o.epoch", "~c.epoch < ~o.epoch"}) : "");
    const std::string select = fmt::format("select o.id, o.note{}{} from ", ranges ? ", o.epoch" : "",
                                           !joins   ? ""
                                           : ranges ? ", c.id, c.epoch"
                                                    : ", c.id");
    const auto spell = [&](const std::string& orders, const std::string& customers, bool is_swapped, const char* join) {
      const std::string from = !joins       ? orders + " o"
                               : is_swapped ? fmt::format("{} c {} {} o on {}", customers, join, orders, link)
                                            : fmt::format("{} o {} {} c on {}", orders, join, customers, link);
      return select + from + " where " + filter;
    };
    const std::string orders = R"("Market.Order")";
    const std::string customers = R"("Market.Customer")";
    const std::string copies =
        fmt::format("with a as materialized (select *{0} from {1}), b as materialized (select *{0} from {2}) ",
                    ranges ? ", epoch" : "", orders, customers);
    return {with_marks(copies + spell("a", "b", false, "join"), ""),
            with_marks(spell(orders, customers, false, "join"), ""),
            with_marks(spell(orders, customers, false, "join") + " limit 100000", ""),
            with_marks(spell(orders, customers, false, "cross join"), ""),
            with_marks(spell(orders, customers, true, "cross join"), ""),
            with_marks(spell(orders, customers, true, "join"), "+")};
  }

 private:
  static std::string with_marks(const std::string& query, const std::string& mark) {
    std::string text;
    for (const char letter : query) text += letter == '~' ? mark : std::string(1, letter);
    return text;
  }

  bool chance(unsigned one_in) { return random_() % one_in == 0; }
  std::string pick(const Words& words) { return words[random_() % words.size()]; }
  std::string number(unsigned end) { return std::to_string(random_() % end); }

  std::string condition(bool ranges, int depth) {
    if (depth > 0 && !chance(3)) {
      const std::string first = condition(ranges, depth - 1);
      const std::string word = pick({"and", "or", "or"});
      return fmt::format("({} {} {})", first, word, condition(ranges, depth - 1));
    }
    if (ranges && chance(2)) {
      const std::string bound = pick({number(7), number(5) + ".5", "-1", "null", "1e30"});
      return pick({"~o.epoch " + pick({"=", "<", "<=", ">", ">=", "!=", "is"}) + " " + bound,
                   "~o.epoch in (2, " + bound + ")", "~o.epoch between 2 and " + bound});
    }
    return pick({"~o.id = " + number(60), "~o.total = " + number(100) + ".0", "~o.status = 'PAID'",
                 "~o.note = " + pick({"5", "'5'", "5.0", "'rush'", "'rush' collate nocase", "null"}),
                 "~o.note in (5, '5', 'RUSH')", "~o.address = get('Market.ORDERS[" + number(30) + "]')",
                 "~o.address in (select value from entries(get('Market.BY_CODE')))",
                 "(~o.id, ~o.status) in (values (1, 'NEW'), (2, 'NEW'), (2, 'PAID'))",
                 "~o.customer = get('Market.CUSTOMERS[" + number(12) + "]')"});
  }

  std::mt19937 random_;
};

// From one session, so that later queries meet the indexes of earlier ones.
std::vector<Json> sorted_results(const Market& market, const Words& queries) {
  const std::string script = market.scratch / "queries.sql";
  write_file(script, fmt::format("{};", fmt::join(queries, ";\n")));
  const Words command = {"sh", "-c", R"(exec "$@" < "$0")", script};
  const std::string out = run_expecting(0, command + heapreel({"sql", market.at(2), "--csv"})).out;
  std::vector<Json> results;
  std::istringstream lines(out);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("id,")) {
      results.push_back(Json::array());
    } else {
      results.back().push_back(line);
    }
  }
  for (Json& rows : results) std::sort(rows.begin(), rows.end());
  return results;
}

TEST_CASE("no SQL result depends on the query plan") {
  constexpr int kQueries = 120;
  const Market market;
  QueryMaker maker(1);
  Words queries;
  for (int count = 0; count < kQueries; ++count) queries = queries + maker.next();
  const std::vector<Json> results = sorted_results(market, queries);
  REQUIRE(results.size() == queries.size());
  const size_t spellings = queries.size() / kQueries;
  for (size_t index = 0; index < queries.size(); ++index) {
    CAPTURE(queries[index]);
    CHECK(results[index] == results[index - index % spellings]);
  }
  CHECK(std::ranges::count(results, Json::array()) < std::ssize(results) / 2);
}

TEST_CASE("an SQL table ranges over all states wherever its epoch is named") {
  const Market market;
  const Json in_all_states = market.row(R"(select count(*) from "Market.Customer" where epoch = epoch)");
  CHECK(in_all_states == Json{12 * 5});
  for (const char* query : {R"(select count(*) from (select id, epoch from "Market.Customer"))",
                            R"(select count(id) from (select id, epoch from "Market.Customer" limit -1))",
                            R"(with c as (select id, epoch from "Market.Customer") select count(id) from c)",
                            R"(select count(*) from (select id from "Market.Customer" order by epoch))",
                            R"(select count(*) from "Market.Customer" where 1 or epoch = 2)",
                            R"(select count(+epoch) from "Market.Customer")",
                            R"(select count(*) from states join "Market.Customer" using (epoch))"}) {
    CAPTURE(query);
    CHECK(market.row(query) == in_all_states);
  }
  CHECK(market.rows(R"(select id from "Market.Order" limit 1000 offset 10)").size() == 150);
  CHECK(market.rows("select key from entries(get('Market.ORDERS')) limit 1000").size() == 160);
  // Each mention of a table is a table of its own.
  CHECK(market.row(R"(select count(*) from "Market.Customer" where id in
                      (select id from "Market.Customer" where epoch = 2))") == Json{12});
  CHECK(market.row("select count(*) from entries(get('Market.ORDERS')) where key = 1 or position = 2") == Json{2});
}

}  // namespace
}  // namespace heapreel::test
