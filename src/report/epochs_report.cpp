#include "report/epochs_report.h"

#include <fmt/format.h>

#include "report/json.h"
#include "report/time_units.h"

namespace heapreel::report {
namespace {

using format::IndexEntry;

Json epoch_json(const analysis::ListedEpoch& epoch) {
  const IndexEntry& entry = epoch.entry;
  Json item;
  item["epoch"] = entry.epoch;
  item["time_s"] = in_seconds(entry.time_ns);
  item["cause"] = name_of(entry.cause);
  item["marks"] = epoch.marks;
  item["coarsened"] = entry.has(IndexEntry::kCoarsened);
  item["after_gap"] = entry.has(IndexEntry::kAfterGap);
  item["whole_save"] = entry.has(IndexEntry::kBase);
  item["at_safepoint"] = !entry.has(IndexEntry::kOutsideSafepoint);
  for (const auto& [key, ns] : {std::pair("pause_ms", entry.pause_ns),
                                {"fault_ms", entry.fault_ns},
                                {"walk_ms", entry.walk_ns},
                                {"tracking_ms", entry.tracking_ns},
                                {"child_cpu_ms", entry.child_cpu_ns},
                                {"put_off_ms", entry.put_off_ns}}) {
    item[key] = in_milliseconds(ns);
  }
  for (const auto& [key, count] : {std::pair<const char*, uint64_t>("used_bytes", entry.used_bytes),
                                   {"left_out_bytes", entry.left_out_bytes},
                                   {"used_pages", entry.used_pages},
                                   {"dirty_pages", entry.dirty_pages},
                                   {"stored_pages", entry.stored_pages},
                                   {"stored_bytes", epoch.stored_bytes},
                                   {"first_touches", entry.first_touches},
                                   {"unlogged_pages", entry.unlogged_pages},
                                   {"program_faults", entry.program_faults},
                                   {"collector_faults", entry.collector_faults},
                                   {"collections", entry.collections},
                                   {"seen_collections", epoch.seen_collections},
                                   {"lost_cuts", entry.lost_cuts},
                                   {"traced_stores", entry.traced_stores},
                                   {"lost_stores", entry.lost_stores}}) {
    item[key] = count;
  }
  return item;
}

std::string cut_text(const IndexEntry& entry, const std::vector<std::string>& marks) {
  std::string text = name_of(entry.cause);
  // As a time takes it, which after a gap is not the count of collections.
  if (entry.cause == format::Cause::kBeforeGc) text += fmt::format(":{}", entry.collections + 1);
  if (entry.cause == format::Cause::kAfterGc) text += fmt::format(":{}", entry.collections);
  for (const std::string& mark : marks) text += " \"" + printable(mark) + "\"";
  if (entry.has(IndexEntry::kCoarsened)) text += " (coarsened)";
  if (entry.put_off_ns > 0) text += fmt::format(" (put off {:.1f} s by --overhead)", in_seconds(entry.put_off_ns));
  if (entry.has(IndexEntry::kAfterGap)) text += " (after a gap)";
  if (entry.has(IndexEntry::kBase)) text += " (whole save)";
  if (entry.has(IndexEntry::kOutsideSafepoint)) text += " (not at a safepoint)";
  if (entry.lost_cuts > 0) text += fmt::format(" (after {} lost)", entry.lost_cuts);
  if (entry.lost_stores > 0) text += fmt::format(" ({} traced stores lost)", entry.lost_stores);
  return text;
}

}  // namespace

void print_epochs(const std::vector<analysis::ListedEpoch>& epochs, Style style) {
  if (style == Style::kJson) {
    Json list = Json::array();
    for (const analysis::ListedEpoch& epoch : epochs) list.push_back(epoch_json(epoch));
    return print_json(list);
  }
  Table table(
      {">epoch", ">time s", ">pause ms", ">used", ">dirty pages", ">first touches", ">stored", ">gcs", "cut by"});
  for (const auto& [entry, marks, collections, stored_bytes] : epochs) {
    const auto dirty = analysis::dirtied_pages(entry);
    table.add({fmt::to_string(entry.epoch), fmt::format("{:.3f}", in_seconds(entry.time_ns)),
               fmt::format("{:.1f}", in_milliseconds(entry.pause_ns)), byte_size(entry.used_bytes),
               dirty ? fmt::to_string(*dirty) : "-", fmt::to_string(entry.first_touches), byte_size(stored_bytes),
               fmt::to_string(collections), cut_text(entry, marks)});
  }
  table.print();
}

}  // namespace heapreel::report
