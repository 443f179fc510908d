#include "report/objects/instances_report.h"

#include <fmt/format.h>

#include "report/json.h"
#include "report/objects/listing.h"
#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::ValueView;

// An object with its first few fields or elements.
std::string one_line(const ValueView& view) {
  constexpr size_t kChildrenShown = 4;
  std::vector<std::string> parts;
  const auto add = [&](const std::vector<ValueView>& views) {
    for (const ValueView& each : std::span(views).first(std::min(kChildrenShown, views.size()))) {
      parts.push_back((each.label.empty() ? "" : printable(each.label) + "=") + brief_text(each));
    }
    if (views.size() > kChildrenShown) parts.emplace_back("...");
  };
  add(view.own_fields);
  if (view.kind != ValueView::Kind::kFields && view.kind != ValueView::Kind::kSequence) {
    return brief_text(view) + (parts.empty() ? "" : fmt::format(" {{{}}}", fmt::join(parts, ", ")));
  }
  add(view.children);
  if (view.truncated) parts.emplace_back("...");
  return fmt::format("{} {{{}}}", printable(view.text.empty() ? view.type : view.text), fmt::join(parts, ", "));
}

// Nothing where the path leads nowhere.
std::optional<ValueView> field_view(const analysis::State& state, const hotspot::Object& object,
                                    const analysis::InstancePath& field) {
  const auto value = field.in(object);
  return value ? std::optional(view_of(state, *value, {.depth = 0})) : std::nullopt;
}

void print_field_table(const analysis::Instances& instances, std::span<const analysis::InstancePath> fields,
                       size_t limit) {
  std::vector<std::string> headings = {"address"};
  for (const analysis::InstancePath& field : fields) headings.push_back(printable(field.text()));
  Table table(std::move(headings));
  size_t passed = 0;
  instances.addresses.for_each([&](Address address) {
    const auto object = passed++ < limit ? instances.state.objects().object_at(address) : std::nullopt;
    if (!object) return;
    std::vector<std::string> cells = {to_string(address)};
    for (const analysis::InstancePath& field : fields) {
      const auto view = field_view(instances.state, *object, field);
      cells.push_back(view ? brief_text(*view) : "-");
    }
    table.add(std::move(cells));
  });
  table.print();
}

}  // namespace

void print_instances(const analysis::Instances& instances, std::span<const analysis::InstancePath> fields, Style style,
                     size_t limit) {
  warn_of_unreadable(instances.unreadable_bytes);
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    instances.for_each([&](const hotspot::Object& object) {
      Json item = {{"address", to_string(object.address)}, {"class", object.type->name}, {"bytes", object.size}};
      for (const analysis::InstancePath& field : fields) {
        const auto view = field_view(instances.state, object, field);
        item["fields"][field.text()] = view ? to_json(*view)["value"] : Json();
      }
      json.add(item);
    });
    return json.finish();
  }
  if (!fields.empty() && instances.count > 0) {
    print_field_table(instances, fields, limit);
  } else {
    instances.for_each_preview(limit, [](Address address, const ValueView& preview) {
      fmt::print("{}  {}\n", to_string(address), one_line(preview));
    });
  }
  if (instances.count == 0 && instances.is_filtered) {
    fmt::print("It holds for no instance.\n");
  } else if (instances.count == 0 && instances.left_in_subclasses > 0) {
    fmt::print("No instances of the class itself. --subclasses shows {} of its subclasses.\n",
               instances.left_in_subclasses);
  } else if (instances.count == 0) {
    fmt::print("No instances.\n");
  }
  print_remainder(instances.count, limit);
}

}  // namespace heapreel::report
