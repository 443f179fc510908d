#include "report/trace_view.h"

#include <fmt/format.h>

#include "report/text.h"
#include "report/time_units.h"

namespace heapreel::report {
namespace {

using analysis::TraceSummary;

constexpr size_t kUntracedMethodsShown = 20;

std::string pattern_remarks(const TraceSummary::Pattern& pattern) {
  std::string text;
  if (pattern.since_ns != 0) text += fmt::format(", from {:.1f} s", in_seconds(pattern.since_ns));
  if (pattern.skipped_marks != 0)
    text += fmt::format(", with {} marks skipped to keep to the rate", pattern.skipped_marks);
  if (!pattern.has_matched) text += ": matched nothing that was loaded";
  if (!pattern.near_names.empty()) text += fmt::format("; did you mean {}?", fmt::join(pattern.near_names, " or "));
  return text;
}

std::string traced_store_counts(const TraceSummary& trace) {
  return fmt::format("{} store{}", trace.stores, trace.stores == 1 ? "" : "s") +
         (trace.lost_stores == 0 ? "" : fmt::format("; {} more were lost, as the log was full", trace.lost_stores));
}

}  // namespace

Json trace_json(const TraceSummary& trace) {
  Json item = {{"traces", Json::array()},
               {"mark_when", Json::array()},
               {"traced_stores", trace.stores},
               {"lost_stores", trace.lost_stores},
               {"untraced_methods", Json::array()}};
  for (const TraceSummary::Pattern& pattern : trace.patterns) {
    Json entry = {{pattern.is_condition ? "condition" : "pattern", pattern.text},
                  {"since_s", in_seconds(pattern.since_ns)},
                  {"matched", pattern.has_matched},
                  {"near", pattern.near_names}};
    if (pattern.is_condition) entry["skipped_marks"] = pattern.skipped_marks;
    item[pattern.is_condition ? "mark_when" : "traces"].push_back(std::move(entry));
  }
  for (const TraceSummary::Untraced& code : trace.untraced) {
    item["untraced_methods"].push_back({{"class", code.class_name},
                                        {"method", code.method.empty() ? Json() : Json(code.method)},
                                        {"signature", code.method.empty() ? Json() : Json(code.signature)},
                                        {"reason", code.reason}});
  }
  return item;
}

void print_trace_summary(const TraceSummary& trace) {
  if (trace.patterns.empty()) return;
  for (const TraceSummary::Pattern& pattern : trace.patterns)
    fmt::print("{:<10} {}\n", pattern.is_condition ? "mark-when" : "trace",
               printable(pattern.text + pattern_remarks(pattern)));
  fmt::print("traced     {}\n", traced_store_counts(trace));
  const size_t shown = std::min(trace.untraced.size(), kUntracedMethodsShown);
  for (const TraceSummary::Untraced& code : std::span(trace.untraced).first(shown)) {
    fmt::print("untraced   {}\n", printable(fmt::format("{}{}{}: {}", code.class_name, code.method.empty() ? "" : ".",
                                                        code.method, code.reason)));
  }
  if (shown < trace.untraced.size())
    fmt::print("untraced   {} more, which --json lists\n", trace.untraced.size() - shown);
}

std::string trace_in_line(const TraceSummary& trace) {
  std::string text;
  for (const TraceSummary::Pattern& pattern : trace.patterns)
    text += pattern.text + (pattern.has_matched ? ", " : " (no match), ");
  return text + "with " + traced_store_counts(trace);
}

}  // namespace heapreel::report
