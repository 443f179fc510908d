#include "report/diff_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/diff_json.h"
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
  fmt::print("Matched: {} exactly, {} by identity hash, class or thread, {} by referrers and contents{}\n", exact,
             anchor, shape, shape > 0 ? " (a heuristic)" : "");
}

void print_changes(const char* title, const ObjectDiff::Changes& changes, size_t limit) {
  if (changes.total == 0) return;
  fmt::print("\n{}:\n", title);
  const auto listed = std::span(changes.listed).first(std::min(limit, changes.listed.size()));
  for (const FieldChange& change : listed) {
    fmt::print("  {}: {} -> {}\n", printable(change.path), brief_text(change.before), brief_text(change.after));
    // The JDK's own changes are not worth a line that names no writer.
    if (change.epoch && (change.in_program || change.attribution.writer)) {
      print_change_writer(change.attribution, *change.epoch);
    }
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
  if (diff.objects) {
    print_matching(*diff.objects);
    if (diff.objects->program.total == 0) fmt::print("\nNo field changed in the program's objects.\n");
    print_changes("Changed in the program's objects", diff.objects->program, options.limit);
    print_classes(*diff.objects, options.limit, minor_limit);
    if (!diff.census_taken) fmt::print("\nGrowth by class is not known, as a heap is not whole.\n");
    print_changes("Changed in the JDK's objects", diff.objects->jdk, minor_limit);
  } else {
    print_pages(diff.pages, options.limit);
  }
  print_ranges("Missing, so not compared", diff.pages.missing, minor_limit);
}

}  // namespace heapreel::report
