#include "report/export_report.h"

#include "report/json.h"

namespace heapreel::report {

void print_exported_json(const std::string& path, const std::string& format) {
  print_json({{"file", path}, {"format", format}});
}

}  // namespace heapreel::report
