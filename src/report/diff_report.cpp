#include "report/diff_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/diff_json.h"
#include "report/rerun_view.h"
#include "report/value_text.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::ChangedBytes;
using analysis::FieldChange;
using analysis::NamedRange;
using analysis::ObjectDiff;
using analysis::PageDiff;

// What is not the program's own gets this share of the limit.
constexpr size_t kMinorShare = 4;

std::string describe_range(AddressRange range) {
  return to_string(range.begin) + "-" + to_string(range.end);
}

void print_rest(uint64_t total, uint64_t shown) {
  if (total > shown) fmt::print("  and {} more\n", total - shown);
}

void print_ranges(const char* title, const std::vector<NamedRange>& ranges, size_t limit) {
  if (ranges.empty()) return;
  fmt::print("\n{}:\n", title);
  for (const NamedRange& each : std::span(ranges).first(std::min(limit, ranges.size()))) {
    fmt::print("  {}  {}  {}\n", describe_range(each.range), byte_size(each.range.size()), printable(each.name));
  }
  print_rest(ranges.size(), limit);
}

void print_changed_bytes(const char* title, const std::vector<ChangedBytes>& changes) {
  if (!changes.empty()) fmt::print("\n{}:\n", title);
  for (const ChangedBytes& change : changes) {
    const std::string place = change.symbol.empty() ? to_string(change.range.begin) : change.symbol;
    const std::string length =
        change.range.size() > change.before.size() ? fmt::format("{} bytes in ", change.range.size()) : "";
    fmt::print("  {}: {} -> {}  ({}{})\n", printable(place), spell_bytes(change, change.before),
               spell_bytes(change, change.after), length,
               printable(change.mapping.substr(change.mapping.rfind('/') + 1)));
  }
}

void print_page_summary(const PageDiff& pages) {
  fmt::print("Pages: {} of {} changed", pages.pages_changed, pages.pages_compared);
  if (!pages.added.empty() || !pages.removed.empty()) {
    fmt::print("; mappings: {} added, {} removed", pages.added.size(), pages.removed.size());
  }
  const uint64_t left_out = pages.bytes_left_out();
  fmt::print("{}\n", left_out > 0 ? fmt::format("; {} is in neither core", byte_size(left_out)) : "");
}

void print_pages(const PageDiff& pages, size_t limit) {
  print_ranges("Mappings added", pages.added, limit);
  print_ranges("Mappings removed", pages.removed, limit);
  std::vector<NamedRange> changed;
  changed.reserve(pages.mappings.size());
  for (const auto& [mapping, count] : pages.mappings_by_pages_changed()) {
    changed.push_back({mapping.range, fmt::format("{}: {} page{}", mapping.name, count, count == 1 ? "" : "s")});
  }
  print_ranges("Mappings changed", changed, limit);
  print_changed_bytes("Changed symbols", pages.named);
  print_changed_bytes("Other changed bytes", pages.unnamed);
  if (pages.limit_reached) fmt::print("  and perhaps more; raise --limit\n");
}

void print_matching(const ObjectDiff& objects) {
  const auto percent = [](uint64_t part, uint64_t total) {
    return total == 0 ? 0.0 : 100.0 * static_cast<double>(part) / static_cast<double>(total);
  };
  const auto [exact, anchor, shape] = objects.pairs;
  fmt::print("Objects: {} -> {}; unmatched, so born or gone: {:.1f}% of the earlier and {:.1f}% of the later\n",
             objects.objects_before, objects.objects_after, percent(objects.unmatched_before(), objects.objects_before),
             percent(objects.unmatched_after(), objects.objects_after));
  fmt::print("Matched: {} exactly, {} by {}, {} by referrers and contents{}\n", exact, anchor,
             objects.same_process ? "identity hash, class or thread" : "a thread's name", shape,
             shape > 0 ? " (a heuristic)" : "");
}

void print_unpaired(const ObjectDiff::Unpaired& unpaired, size_t limit) {
  if (unpaired.objects == 0) return;
  fmt::print(
      "Not paired, so not compared: {} objects that may be in both states, {} of them of the program's classes\n",
      unpaired.objects, unpaired.in_program);
  for (const std::string& name : std::span(unpaired.classes).first(std::min(limit, unpaired.classes.size()))) {
    fmt::print("  the static fields of {}\n", printable(name));
  }
  print_rest(unpaired.classes.size(), limit);
}

// What is said once, at the end, about the writers that were shown.
struct WriterNotes {
  bool has_first_touches = false;
  analysis::RerunAdvice advice;
};

void print_origin(const FieldChange& change, WriterNotes& notes) {
  const analysis::Attribution& found = change.attribution;
  // The JDK's own changes are not worth a line that names no writer.
  if (!found.writer && (!change.in_program || found.reason.empty())) return;
  if (change.epoch) {
    print_change_writer(found, *change.epoch);
  } else {
    fmt::print("      writer unknown: {}\n", printable(found.reason));
  }
  print_rerun(change.rerun, "      ");
  notes.has_first_touches |= found.certainty == analysis::Certainty::kFirstTouch;
  notes.advice.add(change.rerun);
}

void print_changes(const char* title, const ObjectDiff::Changes& changes, size_t limit, WriterNotes& notes) {
  if (changes.total == 0) return;
  fmt::print("\n{}:\n", title);
  const auto listed = std::span(changes.listed).first(std::min(limit, changes.listed.size()));
  for (const FieldChange& change : listed) {
    fmt::print("  {}: {} -> {}\n", printable(change.path), brief_text(change.before), brief_text(change.after));
    print_origin(change, notes);
  }
  print_rest(changes.total, listed.size());
}

void print_classes(const ObjectDiff& objects, size_t limit, size_t minor_limit) {
  if (objects.classes.empty()) return;
  Table table({">born", ">gone", ">now", ">bytes", "class"});
  const std::vector<analysis::ClassTurnover> shown = objects.first_classes(limit, minor_limit);
  for (const analysis::ClassTurnover& each : shown) {
    table.add({std::to_string(each.born), std::to_string(each.gone), std::to_string(each.count_after),
               fmt::format("{:+}", each.growth()), printable(each.name)});
  }
  fmt::print("\nGrowth by class:\n");
  table.print();
  print_rest(objects.classes.size(), shown.size());
}

}  // namespace

void print_diff(const analysis::StateDiff& diff, const analysis::DiffOptions& options, Style style) {
  if (style == Style::kJson) return print_diff_json(diff, options.limit);
  const size_t minor_limit =
      options.class_name.empty() ? std::max<size_t>(1, options.limit / kMinorShare) : options.limit;
  print_page_summary(diff.pages);
  WriterNotes notes;
  if (diff.objects) {
    print_matching(*diff.objects);
    print_unpaired(diff.objects->unpaired, minor_limit);
    if (diff.objects->program.total == 0) fmt::print("\nNo field changed in the program's objects.\n");
    print_changes("Changed in the program's objects", diff.objects->program, options.limit, notes);
    print_classes(*diff.objects, options.limit, minor_limit);
    if (!diff.census_taken) fmt::print("\nGrowth by class is not known, as a heap is not whole.\n");
    print_changes("Changed in the JDK's objects", diff.objects->jdk, minor_limit, notes);
  } else {
    print_pages(diff.pages, options.limit);
  }
  print_ranges("Missing, so not compared", diff.pages.missing, minor_limit);
  if (notes.has_first_touches) fmt::print("\n{}\n", kFirstTouchNote);
  print_advice(notes.advice);
}

}  // namespace heapreel::report
