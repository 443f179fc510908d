#include "report/objects/instances_report.h"

#include <fmt/format.h>

#include "report/json.h"
#include "report/objects/listing.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::ValueView;

// An object with its first few fields or elements.
std::string one_line(const ValueView& view) {
  constexpr size_t kChildrenShown = 4;
  std::vector<std::string> parts;
  for (size_t index = 0; index < std::min(kChildrenShown, view.children.size()); ++index) {
    const ValueView& child = view.children[index];
    parts.push_back((child.label.empty() ? "" : printable(child.label) + "=") + brief_text(child));
  }
  if (view.children.size() > kChildrenShown || view.truncated) parts.emplace_back("...");
  if (view.kind != ValueView::Kind::kFields && view.kind != ValueView::Kind::kSequence) return brief_text(view);
  return fmt::format("{} {{{}}}", printable(view.text.empty() ? view.type : view.text), fmt::join(parts, ", "));
}

}  // namespace

void print_instances(const analysis::Instances& instances, Style style, size_t limit) {
  warn_of_unreadable(instances.unreadable_bytes);
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    instances.for_each([&](const hotspot::Object& object) {
      json.add({{"address", to_string(object.address)}, {"class", object.type->name}, {"bytes", object.size}});
    });
    return json.finish();
  }
  instances.for_each_preview(limit, [](Address address, const ValueView& preview) {
    fmt::print("{}  {}\n", to_string(address), one_line(preview));
  });
  if (instances.count == 0 && instances.left_in_subclasses > 0) {
    fmt::print("No instances of the class itself. --subclasses shows {} of its subclasses.\n",
               instances.left_in_subclasses);
  } else if (instances.count == 0) {
    fmt::print("No instances.\n");
  }
  print_remainder(instances.count, limit);
}

}  // namespace heapreel::report
