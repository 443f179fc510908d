#include "cli/command.h"

#include "base/number_text.h"

namespace heapreel::cli {

void declare_with_json(Command& command, Usage& usage, bool& json) {
  command.declare(usage);
  usage.flag("--json", json, "Print one JSON document");
}

uint64_t parse_count(const std::string& option, const std::string& text) {
  if (option != "--limit") return parse_number(text, "value for " + option);
  // Below the largest, so that a sum with it cannot wrap.
  if (text == "all") return INT64_MAX;
  try {
    return parse_number(text, "value for --limit");
  } catch (const Error&) {
    throw Error("bad value for --limit '" + text + "': give a number, or all");
  }
}

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(record_command());
  commands.push_back(attach_command());
  commands.push_back(start_command());
  commands.push_back(stop_command());
  commands.push_back(mark_command());
  commands.push_back(info_command());
  commands.push_back(epochs_command());
  commands.push_back(writes_command());
  commands.push_back(read_command());
  commands.push_back(verify_command());
  commands.push_back(get_command());
  commands.push_back(history_command());
  commands.push_back(when_command());
  commands.push_back(histogram_command());
  commands.push_back(objects_command());
  commands.push_back(sql_command());
  commands.push_back(refs_command());
  commands.push_back(why_command());
  commands.push_back(biggest_command());
  commands.push_back(threads_command());
  commands.push_back(diff_command());
  commands.push_back(leaks_command());
  commands.push_back(pollution_command());
  commands.push_back(export_command());
  commands.push_back(report_command());
  commands.push_back(dap_command());
  commands.push_back(doctor_command());
  return commands;
}

}  // namespace heapreel::cli
