#pragma once

#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "analysis/writes/write_log.h"
#include "report/text.h"

namespace heapreel::report {

class JsonArrayPrinter;

nlohmann::ordered_json write_json(const analysis::LoggedWrite& write);
void print_write(const analysis::LoggedWrite& write, size_t frames_shown);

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

// Counts writes by their site: the innermost Java frame that is not a native method, or else the innermost frame.
class TopSitesPrinter {
 public:
  void add(const analysis::LoggedWrite& write);
  void finish(Style style, size_t limit) const;

 private:
  struct Site {
    uint64_t count = 0;
    analysis::LoggedWrite first;
  };
  std::map<std::string, Site> sites_;
};

}  // namespace heapreel::report
