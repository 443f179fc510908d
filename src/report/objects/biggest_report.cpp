#include "report/objects/biggest_report.h"

#include <fmt/format.h>

#include "report/json.h"

namespace heapreel::report {
namespace {

using analysis::BigObject;

Json big_object_json(const BigObject& big) {
  Json children = Json::array();
  for (const BigObject& child : big.children) children.push_back(big_object_json(child));
  return {{"path", big.path},
          {"class", big.object.type->name},
          {"retained_bytes", big.retained_bytes},
          {"address", to_string(big.object.address)},
          {"bytes", big.object.size},
          {"dominates", big.dominated},
          {"children", std::move(children)}};
}

std::string share_text(uint64_t part, uint64_t whole) {
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1)));
}

void add_big_rows(Table& table, const std::vector<BigObject>& objects, uint64_t whole, const std::string& indent) {
  for (const BigObject& big : objects) {
    table.add({byte_size(big.retained_bytes), share_text(big.retained_bytes, whole), fmt::to_string(big.dominated),
               indent + printable(big.object.type->name + "  " + big.path)});
    add_big_rows(table, big.children, whole, indent + "  ");
  }
}

}  // namespace

void print_biggest(const analysis::Biggest& biggest, Style style) {
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const BigObject& big : biggest.objects) json.add(big_object_json(big));
    return json.finish();
  }
  if (biggest.top) {
    fmt::print("{}@{} retains {}, of which it takes {} itself.\n", printable(biggest.top->type->name),
               to_string(biggest.top->address), byte_size(biggest.retained_bytes), byte_size(biggest.top->size));
  } else {
    fmt::print("{} is strongly reachable.\n", byte_size(biggest.retained_bytes));
  }
  Table table({">retained", ">share", ">dominates", "object"});
  add_big_rows(table, biggest.objects, biggest.retained_bytes, "");
  if (biggest.other_objects > 0) {
    table.add({byte_size(biggest.other_bytes), share_text(biggest.other_bytes, biggest.retained_bytes), "",
               fmt::format("... {} more (--limit shows them)", biggest.other_objects)});
  }
  for (const analysis::Crowd& crowd : biggest.crowds) {
    table.add({byte_size(crowd.retained_bytes), share_text(crowd.retained_bytes, biggest.retained_bytes), "",
               fmt::format("  {} of them are {}", crowd.count, printable(crowd.type->name))});
  }
  if (!biggest.objects.empty() || biggest.other_objects > 0) table.print();
}

}  // namespace heapreel::report
