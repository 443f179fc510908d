#include "report/object_report.h"

#include <fmt/format.h>

#include "analysis/objects/names.h"
#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::Referrer;
using analysis::ValueView;

void warn_of_unreadable(uint64_t bytes) {
  if (bytes == 0) return;
  fmt::print(stderr, "heapreel: skipped {} that hold no readable objects, such as dead ones of unloaded classes\n",
             byte_size(bytes));
}

void print_remainder(size_t count, size_t limit) {
  if (count > limit) fmt::print("... {} more (--limit shows them)\n", count - limit);
}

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

bool is_static(const Referrer& referrer) {
  return referrer.reference.slot.field != nullptr && referrer.reference.slot.field->is_static();
}

const char* name_of(hotspot::Strength strength) {
  return strength == hotspot::Strength::kStrong ? "strong" : strength == hotspot::Strength::kSoft ? "soft" : "weak";
}

Json referrer_json(const Referrer& referrer) {
  const hotspot::Reference& reference = referrer.reference;
  return {{"slot", to_string(reference.slot.address)},
          {"owner", to_string(referrer.owner.address)},
          {"owner_class", analysis::owner_name(referrer.owner, reference.slot)},
          {"field", analysis::slot_name(referrer.owner, reference.slot)},
          {"static", is_static(referrer)},
          {"holds", to_string(reference.target)},
          {"depth", referrer.depth},
          {"reachable", referrer.reachable},
          {"strength", name_of(reference.strength)},
          {"conservative", reference.conservative}};
}

std::vector<std::string> referrer_row(const Referrer& referrer) {
  const hotspot::Reference& reference = referrer.reference;
  std::string field = (is_static(referrer) ? "static " : "") + analysis::slot_name(referrer.owner, reference.slot);
  if (reference.strength != hotspot::Strength::kStrong) field += fmt::format(" ({})", name_of(reference.strength));
  if (reference.conservative) field += " (conservative)";
  if (!referrer.reachable) field += " (dead owner)";
  return {fmt::to_string(referrer.depth),
          to_string(reference.target),
          to_string(reference.slot.address),
          to_string(referrer.owner.address),
          printable(analysis::owner_name(referrer.owner, reference.slot)),
          printable(field)};
}

}  // namespace

void print_value(const ValueView& view, Style style) {
  style == Style::kJson ? print_json(to_json(view)) : fmt::print("{}\n", full_text(view));
}

void print_histogram(const analysis::Histogram& histogram, Style style, size_t limit) {
  warn_of_unreadable(histogram.unreadable_bytes);
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const auto& row : histogram.rows) {
      Json item = {{"class", row.type->name}, {"count", row.count}, {"bytes", row.bytes}};
      if (histogram.has_retained) item["retained_bytes"] = row.retained_bytes;
      json.add(item);
    }
    return json.finish();
  }
  const auto cells = [&](std::string count, std::string bytes, std::string retained, std::string name) {
    std::vector<std::string> row = {std::move(count), std::move(bytes), std::move(retained), std::move(name)};
    if (!histogram.has_retained) row.erase(row.begin() + 2);
    return row;
  };
  Table table(cells(">count", ">bytes", ">retained", "class"));
  analysis::Histogram::Row total;
  for (const auto& row : histogram.rows) {
    total = {nullptr, total.count + row.count, total.bytes + row.bytes};
    if (static_cast<size_t>(&row - histogram.rows.data()) >= limit) continue;
    table.add(cells(fmt::to_string(row.count), fmt::to_string(row.bytes), fmt::to_string(row.retained_bytes),
                    printable(row.type->name)));
  }
  table.add(cells(fmt::to_string(total.count), fmt::to_string(total.bytes), "",
                  fmt::format("in all {} classes", histogram.rows.size())));
  table.print();
  print_remainder(histogram.rows.size(), limit);
}

void print_instances(const analysis::State& state, const analysis::Instances& instances, Style style, size_t limit) {
  constexpr uint64_t kElementsShown = 4;
  warn_of_unreadable(instances.unreadable_bytes);
  JsonArrayPrinter json;
  size_t shown = 0;
  instances.addresses.for_each([&](Address address) {
    const auto object = style == Style::kJson ? state.objects().object_at(address) : std::nullopt;
    if (object) json.add({{"address", to_string(address)}, {"class", object->type->name}, {"bytes", object->size}});
    if (style == Style::kJson || shown++ >= limit) return;
    const auto value = hotspot::Value::of(address);
    const ValueView brief = brief_view(state, value);
    const bool is_string = brief.kind == ValueView::Kind::kString;
    fmt::print("{}  {}\n", to_string(address),
               is_string ? brief_text(brief) : one_line(view_of(state, value, {.limit = kElementsShown})));
  });
  if (style == Style::kJson) return json.finish();
  if (instances.count == 0) fmt::print("No instances.\n");
  print_remainder(instances.count, limit);
}

void print_referrers(Address address, const analysis::Referrers& referrers, Style style, size_t limit) {
  warn_of_unreadable(referrers.unreadable_bytes);
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const Referrer& referrer : referrers.found) json.add(referrer_json(referrer));
    return json.finish();
  }
  const auto& object = referrers.covering;
  fmt::print("{} is {}\n", to_string(address),
             !object                      ? "in no object"
             : object->address == address ? "a " + printable(object->type->name)
                                          : fmt::format("{} bytes into the {} at {}", address - object->address,
                                                        printable(object->type->name), to_string(object->address)));
  if (referrers.found.empty())
    return fmt::print("No slot in the heap holds it. 'heapreel why' also knows stacks and JNI.\n");
  Table table({">depth", "holds", "slot", "owner", "class", "field"});
  for (size_t index = 0; index < std::min(limit, referrers.found.size()); ++index)
    table.add(referrer_row(referrers.found[index]));
  table.print();
  print_remainder(referrers.found.size(), limit);
}

}  // namespace heapreel::report
