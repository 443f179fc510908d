#include "report/page/page.h"

#include "report/info_report.h"
#include "report/page/parts.h"
#include "report/shell_word.h"

// From template.S.
extern "C" const char heapreel_page_template[];

namespace heapreel::report {
namespace {

constexpr std::string_view kDataPlaceholder = "@DATA@";
constexpr size_t kMaxFactText = 1'000;

Json recording_json(const format::Recording& recording) {
  const analysis::RecordingSummary summary = analysis::summarize(recording);
  Json facts = Json::array();
  for (const auto& [name, value] : main_facts(summary)) facts.push_back({name, page_text(value, kMaxFactText)});
  const std::string& path = recording.path();
  return {{"name", page_text(path)},
          {"word", shell_word(path.starts_with('-') ? "./" + path : path)},
          {"facts", facts},
          {"lastAtSafepoint", summary.last_at_safepoint}};
}

}  // namespace

void write_page(exports::OutputFile& file, const analysis::State& last_state, const PageOptions& options) {
  const format::Recording& recording = last_state.timeline()->recording();
  const PageSource source{last_state, recording, {recording, kMaxSteps}, last_state.progress()};
  Json data;
  // First, so that a mistyped path is refused before the long work.
  data["histories"] = histories_part(source, options.paths);
  data["recording"] = recording_json(recording);
  data["timeline"] = timeline_part(source);
  data["heat"] = heat_part(source);
  data["writes"] = writes_part(source);
  data["leaks"] = options.skip_leaks ? Json{{"failure", "this report was made with --no-leaks"}} : leaks_part(source);

  const std::string_view page = heapreel_page_template;
  const size_t place = page.rfind(kDataPlaceholder);
  file.write(page.substr(0, place));
  file.write(embedded(data));
  file.write(page.substr(place + kDataPlaceholder.size()));
}

}  // namespace heapreel::report
