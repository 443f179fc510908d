#include "report/objects/pollution_report.h"

#include <fmt/format.h>

#include "report/rerun_view.h"
#include "report/value_json.h"
#include "report/value_text.h"
#include "report/writer_view.h"

namespace heapreel::report {
namespace {

using analysis::Leftover;
using TestSpan = analysis::Pollution::Span;

Json leftover_json(const TestSpan& span, const Leftover& found) {
  const bool overlaps = span.tests.size() > 1;
  Json item = {{"test", overlaps ? Json() : Json(span.tests[0])},
               {"path", found.path},
               {"change", found.kind == Leftover::Kind::kAdded     ? "added"
                          : found.kind == Leftover::Kind::kRemoved ? "removed"
                                                                   : "changed"},
               {"before", to_json(found.before)["value"]},
               {"after", to_json(found.after)["value"]},
               {"more", found.more},
               {"from_epoch", span.from},
               {"to_epoch", span.to},
               {"overlapping", overlaps},
               {"overlapping_tests", overlaps ? Json(span.tests) : Json::array()}};
  add_attribution(item, found.attribution);
  add_rerun(item, found.rerun);
  return item;
}

std::string span_heading(const TestSpan& span) {
  constexpr size_t kNamesShown = 5;
  if (span.tests.size() == 1) return printable(span.tests[0]);
  return printable(fmt::format("{} tests that overlap, so none is blamed: {}{}", span.tests.size(),
                               fmt::join(std::span(span.tests).first(std::min(kNamesShown, span.tests.size())), ", "),
                               span.tests.size() > kNamesShown ? ", ..." : ""));
}

void print_leftover(const Leftover& found) {
  const std::string change = found.kind == Leftover::Kind::kAdded ? "added, as " + brief_text(found.after)
                             : found.kind == Leftover::Kind::kRemoved
                                 ? "removed; it was " + brief_text(found.before)
                                 : brief_text(found.before) + " -> " + brief_text(found.after);
  fmt::print("  {}: {}\n", printable(found.path), change);
  if (const auto& writer = found.attribution.writer) {
    const size_t own = analysis::program_frame_of(writer->frames);
    print_change_writer(found.attribution, writer->epoch);
    if (own > 0 && own < writer->frames.size()) fmt::print("      called from {}\n", describe(writer->frames[own]));
  } else if (found.epoch) {
    print_change_writer(found.attribution, *found.epoch);
    print_rerun(found.rerun, "      ");
  }
  if (found.more > 0) fmt::print("  ... and {} more below that static field\n", found.more);
}

}  // namespace

void print_pollution(const analysis::Pollution& pollution, Style style) {
  if (pollution.overlapping_tests > 0) {
    fmt::print(stderr, "heapreel: {} tests overlap in time, and are judged only together; run them one at a time\n",
               pollution.overlapping_tests);
  }
  if (pollution.unjudged_tests > 0) {
    fmt::print(stderr, "heapreel: {} of the tests could not be judged, as the recording lacks a start or an end\n",
               pollution.unjudged_tests);
  }
  if (style == Style::kJson) {
    JsonArrayPrinter json;
    for (const TestSpan& span : pollution.spans) {
      for (const Leftover& found : span.leftovers) json.add(leftover_json(span, found));
    }
    return json.finish();
  }
  uint64_t blamed = 0;
  for (const TestSpan& span : pollution.spans) {
    blamed += span.tests.size() == 1 ? 1 : 0;
    fmt::print("{}  (@{} to @{})\n", span_heading(span), span.from, span.to);
    for (const Leftover& found : span.leftovers) print_leftover(found);
    fmt::print("\n");
  }
  fmt::print("{} of {} tests left static state changed\n", blamed, pollution.tests);
}

}  // namespace heapreel::report
