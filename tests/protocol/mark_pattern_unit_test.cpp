#include "protocol/mark_pattern.h"

#include "base/error.h"
#include "support/catch.h"

namespace heapreel::protocol {
namespace {

TEST_CASE("a method and an exception are taken as other tools spell them") {
  for (const char* typed :
       {"shop.Till.pay", " shop/Till.pay\r\n", "shop.Till#pay", "shop.Till::pay", "shop.Till.pay()"}) {
    const MarkPattern pattern = MarkPattern::parse_method(typed);
    CHECK(pattern.class_name + " " + pattern.method == "shop.Till pay");
  }
  CHECK(MarkPattern::parse_method("Till::new").method == "<init>");
  CHECK(MarkPattern::parse_exception("java/io/IOException.class").class_name == "java.io.IOException");
  for (const char* typed : {"", "pay", "Till.", ".pay", "Till.pay(int)", "Till.*", "Till.pay,Till.refund"})
    CHECK_THROWS_AS(MarkPattern::parse_method(typed), Error);
  for (const char* typed : {"", "java.io.*", "A B", "A,B"}) CHECK_THROWS_AS(MarkPattern::parse_exception(typed), Error);
}

}  // namespace
}  // namespace heapreel::protocol
