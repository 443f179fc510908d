#include "report/diff_json.h"

#include <fmt/format.h>

#include "base/hex.h"
#include "report/rerun_view.h"
#include "report/value_json.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::ChangedBytes;
using analysis::NamedRange;
using analysis::ObjectDiff;

Json range_json(AddressRange range) {
  return {{"address", to_string(range.begin)}, {"length", range.size()}};
}

Json ranges_json(const std::vector<NamedRange>& ranges, const char* key) {
  Json list = Json::array();
  for (const NamedRange& each : ranges) list.emplace_back(range_json(each.range))[key] = each.name;
  return list;
}

void add_pages(Json& document, const analysis::PageDiff& pages) {
  document["mappings_added"] = ranges_json(pages.added, "name");
  document["mappings_removed"] = ranges_json(pages.removed, "name");
  Json mappings = Json::array();
  for (const auto& [mapping, count] : pages.mappings) {
    mappings.emplace_back(range_json(mapping.range)).update({{"name", mapping.name}, {"pages_changed", count}});
  }
  document["mappings_changed"] = std::move(mappings);
  document["ranges_limited"] = pages.limit_reached;
  document["missing"] = ranges_json(pages.missing, "reason");
  document["left_out"] = ranges_json(pages.left_out, "name");
}

void print_ranges_json(JsonArrayPrinter& ranges, const analysis::PageDiff& pages) {
  for (const auto* list : {&pages.named, &pages.unnamed}) {
    for (const ChangedBytes& change : *list) {
      Json item = range_json(change.range);
      item.update({{"mapping", change.mapping},
                   {"symbol", change.symbol.empty() ? Json() : Json(change.symbol)},
                   {"before", to_hex(change.before)},
                   {"after", to_hex(change.after)}});
      ranges.add(item);
    }
  }
}

Json change_json(const analysis::FieldChange& change) {
  const Json before = to_json(change.before);
  const Json after = to_json(change.after);
  Json item = {{"path", change.path},
               {"before", before["value"]},
               {"after", after["value"]},
               {"type_before", before["type"]},
               {"type_after", after["type"]},
               {"class", change.class_name},
               {"owner", to_string(change.owner)},
               {"in_program", change.in_program},
               {"identity", name_of(change.evidence)},
               {"epoch", change.epoch ? Json(*change.epoch) : Json()}};
  add_attribution(item, change.attribution);
  add_rerun(item, change.rerun);
  return item;
}

void add_objects(Json& document, const analysis::StateDiff& diff, const ObjectDiff& objects, size_t limit) {
  document["changes_in_program"] = objects.program.total;
  document["changes_in_jdk"] = objects.jdk.total;

  Json classes = diff.census_taken ? Json::array() : Json();
  for (const auto& each : std::span(objects.classes).first(std::min(limit, objects.classes.size()))) {
    classes.push_back({{"class", each.name},
                       {"in_program", each.in_program},
                       {"born", each.born},
                       {"gone", each.gone},
                       {"count_before", each.count_before},
                       {"count_after", each.count_after},
                       {"growth_bytes", each.growth()}});
  }
  document["classes"] = std::move(classes);
  const auto [exact, anchor, shape] = objects.pairs;
  document["matching"] = {{"objects_before", objects.objects_before},
                          {"objects_after", objects.objects_after},
                          {"exact", exact},
                          {"anchor", anchor},
                          {"shape", shape},
                          {"unmatched_before", objects.unmatched_before()},
                          {"unmatched_after", objects.unmatched_after()},
                          {"unpaired", objects.unpaired.objects},
                          {"unpaired_in_program", objects.unpaired.in_program},
                          {"unpaired_classes", objects.unpaired.classes},
                          {"same_process", objects.same_process}};
}

}  // namespace

std::string spell_bytes(const ChangedBytes& change, std::string_view bytes) {
  if (change.whole_symbol) {
    uint64_t number = 0;
    std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
    return fmt::format("{:#x}", number);
  }
  std::string text;
  for (size_t index = 0; index < bytes.size(); ++index)
    text += (index == 0 ? "" : " ") + to_hex(bytes.substr(index, 1));
  return change.range.size() > bytes.size() ? text + " ..." : text;
}

void print_diff_json(const analysis::StateDiff& diff, size_t limit) {
  Json document = {{"pages_changed", diff.pages.pages_changed}, {"pages_compared", diff.pages.pages_compared}};
  if (diff.objects) add_objects(document, diff, *diff.objects, limit);
  add_pages(document, diff.pages);

  // The long lists come last, and are never held as JSON.
  JsonArrayPrinter lists(document, "changes");
  if (diff.objects) {
    for (const auto& change : diff.objects->program.listed) lists.add(change_json(change));
    for (const auto& change : diff.objects->jdk.listed) lists.add(change_json(change));
  } else {
    for (const ChangedBytes& change : diff.pages.named) {
      lists.add({{"path", change.symbol},
                 {"before", spell_bytes(change, change.before)},
                 {"after", spell_bytes(change, change.after)},
                 {"mapping", change.mapping}});
    }
  }
  lists.go_on_to("ranges");
  print_ranges_json(lists, diff.pages);
  lists.finish();
}

}  // namespace heapreel::report
