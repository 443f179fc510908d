#include "report/writer_counts_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::Certainty;
using analysis::WriterCount;

Json count_json(const WriterCount& row) {
  Json item = {{"count", row.count}, {"certainty", name_of(row.certainty)}};
  for (const char* key : {"thread", "class", "method", "file", "line"}) item[key] = nullptr;
  if (row.certainty != Certainty::kUnknown) item["thread"] = row.thread;
  if (row.site) item.update(to_json(std::vector{*row.site}).front());
  // One line runs in several tiers.
  item.erase("tier");
  return item;
}

}  // namespace

void print_writer_counts(const std::vector<WriterCount>& rows, Style style) {
  if (style == Style::kJson) {
    JsonArrayPrinter list;
    for (const WriterCount& row : rows) list.add(count_json(row));
    return list.finish();
  }
  Table table({">count", "certainty", "thread", "site"});
  for (const WriterCount& row : rows) {
    const bool is_known = row.certainty != Certainty::kUnknown;
    table.add({fmt::to_string(row.count), name_of(row.certainty), is_known ? '"' + printable(row.thread) + '"' : "",
               row.site   ? describe_in_line(*row.site)
               : is_known ? "(no stack)"
                          : "(no writer)"});
  }
  table.print();
  if (std::ranges::count(rows, Certainty::kFirstTouch, &WriterCount::certainty) > 0)
    fmt::print("\n{}\n", kFirstTouchNote);
}

}  // namespace heapreel::report
