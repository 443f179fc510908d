#include "report/objects/value_report.h"

#include <fmt/format.h>

#include "report/value_json.h"
#include "report/value_text.h"

namespace heapreel::report {

void print_value(const analysis::ValueView& view, Style style) {
  if (style == Style::kJson) return print_json(to_json(view));
  fmt::print("{}\n", full_text(view));
}

}  // namespace heapreel::report
