#include "report/json.h"

#include <fmt/format.h>

namespace heapreel::report {
namespace {

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

const char* name_of(format::Tier tier) {
  switch (tier) {
    case format::Tier::kInterpreted:
      return "interpreted";
    case format::Tier::kC1:
      return "c1";
    case format::Tier::kC2:
      return "c2";
    case format::Tier::kNative:
      return "native";
  }
  return "unknown";
}

}  // namespace

void print_json(const Json& document) {
  fmt::print("{}\n", dump(document, 2));
}

JsonArrayPrinter::JsonArrayPrinter(const Json& object, const std::string& key) : in_object_(true) {
  const std::string text = dump(object, 2);
  fmt::print("{},\n  {}: ", std::string_view(text).substr(0, text.rfind("\n}")), dump(key, -1));
}

void JsonArrayPrinter::add(const Json& item) {
  fmt::print("{}\n  {}", empty_ ? "[" : ",", dump(item, -1));
  empty_ = false;
}

void JsonArrayPrinter::go_on_to(const std::string& key) {
  fmt::print("{}],\n  {}: ", empty_ ? "[" : "\n", dump(key, -1));
  empty_ = true;
}

void JsonArrayPrinter::finish() const {
  fmt::print("{}]{}\n", empty_ ? "[" : "\n", in_object_ ? "}" : "");
}

Json to_json(const std::vector<analysis::StackFrame>& frames) {
  Json list = Json::array();
  for (const analysis::StackFrame& frame : frames) {
    Json& item = list.emplace_back(Json::object());
    if (frame.is_java) {
      item["class"] = frame.class_name;
      item["method"] = frame.method;
      item["tier"] = name_of(frame.tier);
    } else {
      item["library"] = frame.library;
      item["symbol"] = frame.symbol;
    }
    item["file"] = frame.file.empty() ? Json() : Json(frame.file);
    item["line"] = frame.line < 0 ? Json() : Json(frame.line);
    if (!frame.candidates.empty()) item["candidates"] = to_json(frame.candidates);
  }
  return list;
}

}  // namespace heapreel::report
