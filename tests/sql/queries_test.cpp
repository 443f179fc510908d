// Queries against what the program printed.

#include <fmt/format.h>

#include "sql/market.h"
#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {
namespace {

Json column_of(const Json& rows) {
  Json cells = Json::array();
  for (const Json& row : rows) cells.push_back(row.at(0));
  return cells;
}

void check_epochs(const Market& market) {
  Json expected = Json::array();
  for (int round = 0; round < 4; ++round) {
    for (const Json& group : market.truths[round]["by_name"])
      expected.push_back({fmt::format("round{}", round), group[0], group[1], group[2]});
  }
  CHECK(market.rows(R"(select mark, name, count(*), sum(total) from states s
                       join "Market.Order" o on o.epoch = s.epoch
                       join "Market.Customer" c on c.epoch = o.epoch and c.id = o.customerId
                       where mark like 'round%' group by 1, 2 order by 1, 2)") == expected);
  CHECK(column_of(market.rows(R"(select id from "Market.Order" where epoch = epoch_of('mark:round1') order by 1)")) ==
        market.truths[1]["ids"]);
  CHECK(column_of(market.rows("select get('Market.ORDERS.size', epoch) from states where mark like 'round%'")) ==
        Json{40, 80, 120, 160});
  CHECK(column_of(market.rows("select get('Market.late.round', epoch) from states where mark like 'round%'")) ==
        Json{nullptr, nullptr, nullptr, 3});
  // Across the full collection, and back.
  CHECK(market.row(R"(select count(*), sum(follow(o.address, epoch_of('mark:round3'), p.epoch) = p.address),
                        sum(follow(p.address, p.epoch, 'mark:round3') = o.address)
                      from "Market.Order" o join "Market.Order" p on p.id = o.id
                      where p.epoch = epoch_of('mark:round0') and o.id < 10)") == Json{10, 10, 10});
}

void check_object_links(const Market& market) {
  CHECK(column_of(market.rows("select field(value, 'id') from entries(get('Market.ORDERS')) order by key")) ==
        market.truths[3]["ids"]);
  CHECK(market.rows(R"(select key, id from entries(get('Market.BY_CODE', 'mark:round1'), epoch_of('mark:round1')) e
                       join "Market.Order" o on o.address = e.value and o.epoch = e.epoch order by position)") ==
        Json::parse(R"([["code-0", 0], ["code-1", 1]])"));
  CHECK(market.rows(R"(select name, count(*), sum(field(owner, 'total')) from "Market.Customer" c, refs(c.address) r
                       where r.field = 'customer' group by 1 order by 1)") == market.truths[3]["by_name"]);
  const Json kinds =
      market.row(R"(select address, retained(address), field(address, 'block.length') from "Market.Kinds")");
  CHECK(kinds[1] == ask({"why", market.at(3), kinds[0]})["retained_bytes"]);
  CHECK(kinds[2] == 1000);
  const Json counted = item_with(ask({"histogram", market.at(3)}), "class", "java.lang.String");
  CHECK(market.row("select count(*), sum(bytes) from objects where class = 'java.lang.String'") ==
        Json{counted["count"], counted["bytes"]});
  CHECK(market.row(R"(select t.name, f.method from threads t join frames f on f.thread_address = t.address
                      where marked and f.class = 'Market')") == Json::array({"main", "main"}));
}

void check_stores(const Market& market) {
  const int line = line_labelled("Market.java", "charge");
  CHECK(
      market.rows("select count(*), source, method, line from stores where field = 'total' and class = 'Market$Order' "
                  "group by 2, 3, 4") == Json::array({{market.truths[3]["stores"], "trace", "Market.charge", line}}));
  for (const int round : {0, 3}) {
    CHECK(rows_of(market.at(round), R"(select id from "Market.Order" where address in
            (select owner from stores where field = 'total' group by owner having count(distinct thread) > 1))") ==
          Json::parse("[[3]]"));
  }
  CHECK(market.row("select count(distinct owner) from stores where field = 'total' and class = 'Market$Order'")[0] ==
        240);
  // Both traced and watched.
  CHECK(market.rows(
            "select old_value, value from stores where field = 'open' and class = 'Market$Pool' order by time_s") ==
        Json::parse("[[0, 1], [1, 2], [2, 3], [3, 4]]"));
  CHECK(market.rows("select value, thread, line, certainty from history('Market.Order.total') where value < 0") ==
        Json::array({{-5, "clerk", line, "exact"}}));
}

TEST_CASE("SQL's joins, groups and epochs equal the program's printout") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Market market(jvm,
                      {"--trace", "Market.Order.total", "--trace", "Market.Pool.open", "--watch", "Market.Pool.open"});
  for (const int round : {0, 2}) {
    CHECK(rows_of(market.at(round), kByStatus) == market.truths[round]["by_status"]);
    CHECK(rows_of(market.at(round), kByName) == market.truths[round]["by_name"]);
  }
  CHECK(market.row(R"(select flag, letter, tenth, nan, least, boxed, price, day, nick, hits from "Market.Kinds"
                      where tenth = 0.1 and price = 2.5)") ==
        Json{1, "\u00e9", 0.1, nullptr, INT64_MIN, 1000, 2.5, "2024-02-29", "ann", 8});
  check_epochs(market);
  check_object_links(market);
  check_stores(market);
}

TEST_CASE("SQL's stores has the first touches and the watched stores") {
  const Market market(default_jvm(), {"--exact", "--watch", "Market.Pool.open"});
  CHECK(market.rows("select value, source, owner = get('Market.Pool') from stores "
                    "where field = 'open' and class = 'Market$Pool' order by time_s") ==
        Json::parse(R"([[1, "watch", 1], [2, "watch", 1], [3, "watch", 1], [4, "watch", 1]])"));
  Json touches = Json::array();
  for (const Json& write : ask({"writes", market.recording})) {
    if (write["stored"] == true && write["field"] != "open")
      touches.push_back({write["epoch"], write["class"], write["field"]});
  }
  CHECK(!touches.empty());
  CHECK(market.rows("select epoch, class, field from stores where source = 'first-touch' and field is not 'open'") ==
        touches);
}

TEST_CASE("SQL reads a core") {
  Process program(dumpable(default_jvm().java(kSmallJvm + Words{"Market", "wait"})));
  Json truth;
  for (int round = 0; round < 4; ++round) truth = Json::parse(program.read_line());
  const Scratch scratch;
  const std::string core = gcore(program, scratch / "core");
  // A stale word on a stack can keep an order that was dropped.
  CHECK(rows_of(core, R"(select c.name, count(*), sum(o.total) from entries(get('Market.ORDERS')) e
                         join "Market.Order" o on o.address = e.value
                         join "Market.Customer" c on o.customer = c.address group by 1 order by 1)") ==
        truth["by_name"]);
  CHECK(rows_of(core, R"(select epoch, count(*) from "Market.Customer" group by 1)") == Json::parse("[[0, 12]]"));
  CHECK(rows_of(core, "select epoch, cause from states") == Json::parse(R"([[0, "core"]])"));
  CHECK(rows_of(core, "select count(*) from threads where name = 'main'") == Json::parse("[[1]]"));
  CHECK(contains(refusal({"sql", core, "select * from stores"}), "a core file has no stores"));
  CHECK(contains(refusal({"sql", core, "select * from history('Market.late')"}), "a core file has no history"));
}

TEST_CASE("SQL reaches every class and field, whatever its name") {
  const Market market;
  const Json odd = ask({"sql", market.at(3), R"(select * from "Market.Odd")"}).at(0);
  CHECK(odd == Json{{"address", ask({"objects", market.at(3), "Market.Odd"})[0]["address"]},
                    {"super.depth", 1},
                    {"depth", 2},
                    {"this.address", "Elm Street"},
                    {"this.epoch", 99},
                    {"x", 3},
                    {"X", 4},
                    {"group", 5}});
  CHECK(market.row(R"(select x, X, o.X + 1, "group", "super.depth", field(address, 'X'), field(address, 'address')
                      from "Market.Odd" o where X = 4)") == Json{3, 4, 5, 5, 1, 4, "Elm Street"});
  CHECK(market.row(R"(select small, big from "Market.Tag", "Market.TAG")") == Json{1, 2});
  CHECK(market.row(R"(select (select big from "Market.TAG"), t.small from "Market.Tag" t)") == Json{2, 1});
  CHECK(market.row("select Frames.count, (select count(*) > 0 from frames) from Frames") == Json{24, 1});
  CHECK(market.row(R"(select count(*) from "market.customer")") == Json{12});
  CHECK(
      market.row(R"(select sum(version), count(distinct loader) from "Market.Plugin" join objects using (address))") ==
      Json{12, 2});
  CHECK(market.rows(R"(select class, count(*) from "Market.Priced" group by 1 order by 1)") ==
        Json::parse(R"([["Market$Order", 160], ["Market$Voucher", 1]])"));
  CHECK(market.row(R"(select depth, class from "Market.Base+")") == Json{1, "Market$Odd"});
  CHECK(contains(market.outcome_of(R"(select * from "Market.Base")").err, R"("Market.Base+" has its subclasses')"));
  CHECK(market.row(R"(select length from "long[]" where address = (select block from "Market.Kinds"))") == Json{1000});
  // The class is not yet loaded in STATE.
  CHECK(rows_of(market.at(0), R"(select round from "Market.Late")").empty());
  CHECK(rows_of(market.at(0), R"(select distinct round from "Market.Late" where epoch > 0)") == Json::parse("[[3]]"));

  const auto address = odd["address"].get<std::string>();
  for (const std::string& spelling : {address, "'" + address + "'", std::to_string(number_of(address))})
    CHECK(market.row(fmt::format(R"(select x, field({0}, 'x') from "Market.Odd" where address = {0})", spelling)) ==
          Json{3, 3});
}

TEST_CASE("SQL names near ones for a wrong name, and warns of what may surprise") {
  const Market market;
  CHECK(contains(market.refusal_of(R"(select * from "Market$Ordre")"), "did you mean Market$Order"));
  CHECK(contains(market.refusal_of("select * from state"), "did you mean states"));
  CHECK(contains(market.refusal_of(R"(select o.totl from "Market.Order" o)"), "did you mean total"));
  CHECK(contains(market.refusal_of(R"(select id from "Market.Order" where status = "SHIPPED")"), "single quotes"));
  CHECK(contains(market.refusal_of("select * from java.lang.String"), "double quotes"));
  CHECK(contains(market.refusal_of("select * from Market.Customer"), "double quotes"));
  CHECK(contains(market.refusal_of(R"(select group from "Market.Odd")"), "double quotes"));
  CHECK(contains(market.refusal_of(R"(select * from "market.tag")"), "ambiguous"));
  CHECK(contains(market.refusal_of("select retaind(1)"), "did you mean retained"));
  CHECK(contains(market.refusal_of("select get('Market.ORDRES.size')"), "did you mean ORDERS"));
  CHECK(contains(market.refusal_of(R"(select field(address, 'totl') from "Market.Order")"), "did you mean total"));
  CHECK(contains(market.refusal_of("select * from history('Market.ORDRES')"), "did you mean ORDERS"));
  CHECK(contains(market.refusal_of("select * from entries"), "needs an argument"));
  CHECK(contains(market.refusal_of(R"(select oid from "Market.Order")"), "no such column"));

  CHECK(market.outcome_of(kByName).err.empty());
  CHECK(contains(market.outcome_of(R"(select precise from "Market.Kinds")").err, "rounded"));
  CHECK(contains(market.outcome_of("select get('Market.total')").err, "NULL in every row"));
  CHECK(contains(market.outcome_of(R"(select epoch, field(address, 'id') from "Market.Customer")").err,
                 "read only state"));
  const auto customer = market.row("select get('Market.CUSTOMERS[0]')")[0].get<std::string>();
  CHECK(contains(market.outcome_of(R"(select id from "Market.Order" where note = )" + customer).err,
                 "'" + customer + "'"));
}

TEST_CASE("nothing is written or loaded through SQL") {
  const Market market;
  const Scratch folder;
  for (const char* statement :
       {"attach 'made.db' as made", "vacuum into 'made.db'", "vacuum", "pragma temp_store_directory = '.'",
        "explain pragma writable_schema = on", "select * from pragma_database_list", "create table t(x)",
        "create temp table t as select 1", "create virtual table t using fts5(x)", "begin",
        "with t as (select 1) delete from states", "with t as (select 1) update sqlite_master set name = 'x'",
        "select load_extension('./absent.so')", "select fts3_tokenizer('simple')", "select writefile('made', 'x')",
        "select * from dbstat", "select 1; attach 'made.db' as made", " -- nothing", "select ?"}) {
    CAPTURE(statement);
    const Outcome outcome = run_expecting(2, heapreel({"sql", market.at(3), statement}), folder.path());
    CHECK(outcome.out.empty());
    CHECK(outcome.err.starts_with("heapreel: "));
  }
  CHECK(is_empty(folder.path()));
}

TEST_CASE("SQL's output keeps the heap's text as text") {
  const Market market;
  const std::string query = R"(select formula, hostile, -1 as n, null as n, '' as e from "Market.Kinds")";
  CHECK(market.outcome_of(query).out ==
        "formula  hostile             n     n  e\n"
        "=1+1     a\\u001b[2J,\"b\"\\nc  -1  NULL  \n");
  CHECK(market.outcome_of(query, {"--csv"}).out ==
        "formula,hostile,n,n,e\n'=1+1,\"a\\u001b[2J,\"\"b\"\"\nc\",-1,,\"\"\n");
  CHECK(ask({"sql", market.at(3), query}).at(0) ==
        Json{{"formula", "=1+1"}, {"hostile", "a\x1b[2J,\"b\"\nc"}, {"n", -1}, {"n:2", nullptr}, {"e", ""}});
  CHECK(market.outcome_of("select 1 as one where 0").out == "one\nNo rows.\n");
  CHECK(contains(refusal({"sql", market.at(3), "select 1", "--json", "--csv"}), "not both"));
}

}  // namespace
}  // namespace heapreel::test
