#include "report/writes_report.h"

#include <fmt/format.h>

#include "report/writer_view.h"

namespace heapreel::report {

WritesPrinter::WritesPrinter(Style style, size_t frames_shown)
    : json_(style == Style::kJson ? std::make_unique<JsonArrayPrinter>() : nullptr), frames_shown_(frames_shown) {}

WritesPrinter::~WritesPrinter() = default;

void WritesPrinter::add(const analysis::LoggedWrite& write) {
  empty_ = false;
  if (json_) return json_->add(write_json(write));
  print_write(write, frames_shown_);
}

void WritesPrinter::finish() const {
  if (json_) return json_->finish();
  if (empty_) fmt::print("No logged write matches.\n");
}

std::string site_text(const analysis::StackFrame* frame) {
  return frame == nullptr ? "(no stack)" : describe_in_line(*frame);
}

void print_sites(const std::vector<analysis::WriteSite>& sites, Style style) {
  if (style == Style::kJson) {
    Json list = Json::array();
    for (const analysis::WriteSite& site : sites) {
      // Each site is shown as its first write, so that the keys are those of the plain log.
      list.emplace_back(write_json(site.first)).update({{"site", site.name}, {"count", site.count}});
    }
    return print_json(list);
  }
  Table table({">stores", "site"});
  for (const analysis::WriteSite& site : sites) table.add({fmt::to_string(site.count), site.name});
  table.print();
}

}  // namespace heapreel::report
