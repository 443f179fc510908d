#pragma once

#include <memory>

#include "analysis/writes/write_query.h"
#include "report/text.h"

namespace heapreel::report {

class JsonArrayPrinter;

// Prints writes as they come, since a log can be larger than memory.
class WritesPrinter {
 public:
  // Text shows at most `frames_shown` frames of each stack; JSON has them all.
  WritesPrinter(Style style, size_t frames_shown);
  ~WritesPrinter();
  void add(const analysis::LoggedWrite& write);
  void finish() const;

 private:
  std::unique_ptr<JsonArrayPrinter> json_;
  size_t frames_shown_;
  bool empty_ = true;
};

// As analysis::SiteNamer. Printable.
std::string site_text(const analysis::StackFrame* frame);
void print_sites(const std::vector<analysis::WriteSite>& sites, Style style);

}  // namespace heapreel::report
