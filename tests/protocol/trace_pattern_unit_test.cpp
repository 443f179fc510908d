#include "protocol/trace_pattern.h"

#include "base/error.h"
#include "protocol/recorder_options.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using protocol::MarkCondition;
using protocol::TracePattern;

TEST_CASE("a pattern takes a field, a class or a package, however it is spelled") {
  for (const char* typed : {"shop.Order$Line.total", "Order.Line.total", " shop/Order$Line#total\r\n"}) {
    const TracePattern pattern = TracePattern::parse(typed);
    CHECK(pattern.field() == "total");
    CHECK(pattern.takes_field_of("shop.Order$Line"));
    CHECK_FALSE(pattern.takes_field_of("shop.BigOrder$Line"));
    CHECK_FALSE(pattern.takes_class("shop.Order$Line"));
  }
  CHECK(TracePattern::parse("Order").takes_class("shop.Order"));
  CHECK_FALSE(TracePattern::parse("Order").takes_class("shop.Order$Line"));
  CHECK(TracePattern::parse("Order.*").takes_class("shop.Order$Line$1"));
  CHECK(TracePattern::parse("shop.*").takes_class("shop.tax.Rate"));
  CHECK_FALSE(TracePattern::parse("shop.*").takes_class("shopping.Cart"));
  CHECK(TracePattern::parse("*").takes_class("Main"));
  CHECK_FALSE(TracePattern::parse("*").takes_class("java.util.HashMap"));
  for (const char* bad : {"", " ", "shop*", "shop.*.total", "shop.**", "a..b", ".a", "a.", "A.b[0]", "A.b < 0", "A,B",
                          "0x10.a", "A.b()"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(TracePattern::parse(bad), Error);
  }
}

TEST_CASE("a pattern that matches nothing gets near names") {
  const auto near_names = [](const char* typed) {
    NearestNames nearest;
    TracePattern::parse(typed).offer("com.shop.Order", std::array<std::string, 2>{"total", "customer"}, nearest);
    return nearest.best();
  };
  using Names = std::vector<std::string>;
  CHECK(near_names("shop.Order.totl") == Names{"com.shop.Order.total"});
  CHECK(near_names("total") == Names{"com.shop.Order.total"});
  CHECK(near_names("com.store.Order") == Names{"com.shop.Order"});
  CHECK(near_names("com.shop") == Names{"com.shop.*"});
  CHECK(near_names("shop.*") == Names{"com.shop.*"});
  CHECK(near_names("Warehouse").empty());
}

TEST_CASE("a condition is traced, or watched if its path goes beyond a static field") {
  for (const char* traced : {"Order.total < 0", "shop.Outer.Inner.total == 1", "Outer$DTO.id != 0", "Config.LIMIT > 9"})
    CHECK_FALSE(MarkCondition::parse(traced).needs_watch);
  for (const char* watched : {"Config.INSTANCE.limit > 9", "app.Shop.settings.name == null", "Shop.ALL[3] == 1"})
    CHECK(MarkCondition::parse(watched).needs_watch);
  for (const char* bad : {"Order.total", "total < 0", "0x10.total < 0"})
    CHECK_THROWS_AS(MarkCondition::parse(bad), Error);

  const auto options = protocol::RecorderOptions::parse("trace=shop.*,trace=shop/*,mark_when=A.B.c == \"x\\,y\"");
  CHECK(options.traces == std::vector<std::string>{"shop.*"});
  CHECK(options.watches == std::vector<std::string>{"A.B.c"});
  CHECK(protocol::RecorderOptions::parse(options.to_string()) == options);
}

}  // namespace
}  // namespace heapreel::test
