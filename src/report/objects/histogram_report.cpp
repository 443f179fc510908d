#include "report/objects/histogram_report.h"

#include <fmt/format.h>

#include "report/json.h"
#include "report/objects/listing.h"

namespace heapreel::report {
namespace {

void print_unreached(std::FILE* out, std::string_view prefix, uint64_t bytes) {
  if (bytes == 0) return;
  fmt::print(out,
             "{}{} more bytes are garbage, or held only by the JVM itself, as its CDS archive's objects are. "
             "jcmd counts the latter, and --all both.\n",
             prefix, bytes);
}

}  // namespace

void print_histogram(const analysis::Histogram& histogram, Style style, size_t limit) {
  warn_of_unreadable(histogram.unreadable_bytes);
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const auto& row : histogram.rows) {
      Json item = {{"class", row.type->name}, {"count", row.count}, {"bytes", row.bytes}};
      if (histogram.has_retained) item["retained_bytes"] = row.retained_bytes;
      json.add(item);
    }
    json.finish();
    return print_unreached(stderr, "heapreel: ", histogram.unreached_bytes);
  }
  const auto cells = [&](std::string count, std::string bytes, std::string retained, std::string name) {
    std::vector<std::string> row = {std::move(count), std::move(bytes), std::move(retained), std::move(name)};
    if (!histogram.has_retained) row.erase(row.begin() + 2);
    return row;
  };
  Table table(cells(">count", ">bytes", ">retained", "class"));
  for (const auto& row : std::span(histogram.rows).first(std::min(limit, histogram.rows.size()))) {
    table.add(cells(fmt::to_string(row.count), fmt::to_string(row.bytes), fmt::to_string(row.retained_bytes),
                    printable(row.type->name)));
  }
  table.add(cells(fmt::to_string(histogram.count), fmt::to_string(histogram.bytes), "",
                  fmt::format("in all {} classes", histogram.rows.size())));
  table.print();
  print_remainder(histogram.rows.size(), limit);
  print_unreached(stdout, "", histogram.unreached_bytes);
}

}  // namespace heapreel::report
