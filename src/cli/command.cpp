#include "cli/command.h"

namespace heapreel::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(record_command());
  commands.push_back(info_command());
  commands.push_back(epochs_command());
  commands.push_back(writes_command());
  commands.push_back(read_command());
  commands.push_back(verify_command());
  return commands;
}

}  // namespace heapreel::cli
