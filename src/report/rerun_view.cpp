#include "report/rerun_view.h"

#include <fmt/format.h>

#include "report/shell_word.h"

namespace heapreel::report {

std::string options_text(const analysis::Rerun& rerun) {
  std::string text;
  for (const std::string& word : rerun.options) text += (text.empty() ? "" : " ") + shell_word(word);
  return text;
}

std::string choices_text(const analysis::Rerun& rerun) {
  return (rerun.trace.empty() ? "" : "--trace " + shell_word(rerun.trace) + ", or with ") + options_text(rerun);
}

void add_rerun(Json& item, const analysis::Rerun& rerun) {
  if (!rerun.advice.empty()) item["advice"] = rerun.advice;
  if (!rerun.options.empty()) item["rerun"] = options_text(rerun);
  if (!rerun.trace.empty()) item["rerun_trace"] = options_text({{"--trace", rerun.trace}});
}

void print_rerun(const analysis::Rerun& rerun, std::string_view indent) {
  if (!rerun.options.empty()) fmt::print("{}to catch it, record with {}\n", indent, choices_text(rerun));
}

void print_advice(const analysis::RerunAdvice& advice) {
  std::string options;
  for (const auto& log : advice.logs) options += " " + options_text({log});
  if (!advice.general.empty() || !options.empty()) fmt::print("\n");
  for (const std::string_view sentences : advice.general) fmt::print("{}\n", sentences);
  if (!options.empty()) fmt::print("To log every store, record again with{}\n", options);
}

}  // namespace heapreel::report
