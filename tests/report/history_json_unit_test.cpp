#include "report/history_json.h"

#include "report/value_json.h"
#include "support/catch.h"

namespace heapreel::report {
namespace {

using analysis::HistoryEntry;
using analysis::ValueView;

Json json_of_entry(const HistoryEntry& entry) {
  std::string text;
  EntryJsonWriter().open(text, entry, "");
  EntryJsonWriter::close(text, "gaps_until_next", {});
  return Json::parse(text);
}

TEST_CASE("a traced store's JSON has its doubts, and no instruction") {
  HistoryEntry entry{.event = HistoryEntry::Event::kChanged, .time_ns = 2'000'000'000};
  entry.source = HistoryEntry::Source::kTrace;
  entry.order_uncertain = entry.link_uncertain = true;
  analysis::LoggedWrite write{
      .thread = "a \"quoted\"\n\xff name", .stack_status = format::StackStatus::kTruncated, .is_traced = true};
  write.frames.push_back({.class_name = "Shop", .method = "pay", .line = 7});
  entry.attribution = {analysis::Certainty::kExact, write};

  const Json item = json_of_entry(entry);
  CHECK(item.at("time_s").dump() == "2.0");
  CHECK(item.at("source") == "trace");
  CHECK(item.at("order") == "uncertain");
  CHECK(item.at("link") == "uncertain");
  CHECK(item.at("writer").at("thread") == "a \"quoted\"\n\uFFFD name");
  CHECK(item.at("writer").at("instruction").is_null());
  CHECK(item.at("writer").at("stack") == "truncated");
  CHECK(item.at("writer").at("frames").at(0).at("line") == 7);
}

TEST_CASE("an entry's JSON has a value as get has it") {
  using Kind = ValueView::Kind;
  const ValueView value =
      GENERATE(ValueView{.kind = Kind::kNull, .type = "Order"},
               ValueView{.kind = Kind::kPrimitive, .type = "byte", .primitive = {hotspot::Type::kByte, 0xff}},
               ValueView{.kind = Kind::kPrimitive, .type = "char", .primitive = {hotspot::Type::kChar, '"'}},
               ValueView{.kind = Kind::kString, .type = "java.lang.String", .address = Address(8), .text = "\\\u00e9"},
               ValueView{.kind = Kind::kUnopened, .type = "int[]", .address = Address(16), .length = 3},
               ValueView{.kind = Kind::kBroken, .type = "Order", .address = Address(24)});
  const Json item = json_of_entry({.value = value, .old_value = value});
  const Json expected = to_json(value);
  for (const auto& member : expected.items()) CHECK(item.at(member.key()) == member.value());
  CHECK(item.at("old_value") == expected.at("value"));
}

}  // namespace
}  // namespace heapreel::report
