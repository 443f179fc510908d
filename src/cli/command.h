#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "report/text.h"

namespace heapreel::cli {

enum ExitStatus { kExitOk = 0, kExitFindings = 1, kExitBadInput = 2 };

// What a subcommand takes. This keeps CLI11, which is slow to compile, in one file.
class Usage {
 public:
  virtual void describe(const std::string& name, const std::string& summary, const std::string& example) = 0;
  virtual void operand(const std::string& name, std::string& value, const std::string& help) = 0;
  // One that may be left out, as the last operand.
  virtual void operand(const std::string& name, std::optional<std::string>& value, const std::string& help) = 0;
  // One or more, as the last operand.
  virtual void operand(const std::string& name, std::vector<std::string>& values, const std::string& help) = 0;
  virtual void operands(const std::string& name, std::vector<std::string>& values, const std::string& help) = 0;
  virtual void flag(const std::string& names, bool& value, const std::string& help) = 0;
  virtual void option(const std::string& names, const std::string& value_name, std::optional<std::string>& value,
                      const std::string& help) = 0;
  // One that may be given many times.
  virtual void option(const std::string& names, const std::string& value_name, std::vector<std::string>& values,
                      const std::string& help) = 0;
  // A count whose initial value is its default.
  virtual void option(const std::string& names, uint64_t& value, const std::string& help) = 0;
  // A count that may be given without its number, which is then `implied`.
  virtual void option(const std::string& names, std::optional<uint64_t>& value, uint64_t implied,
                      const std::string& help) = 0;

 protected:
  ~Usage() = default;
};

class Command {
 public:
  virtual ~Command() = default;

  // Starts with Usage::describe(). Every command gets --json without asking.
  virtual void declare(Usage& usage) = 0;
  // Throws Error for bad input.
  virtual ExitStatus run(report::Style style) = 0;
};

// All that a command takes: the parser, the man page and the completions are made from this.
void declare_with_json(Command& command, Usage& usage, bool& json);

// The value of an option that takes a number. That of --limit may be "all". Throws Error.
uint64_t parse_count(const std::string& option, const std::string& text);

inline constexpr const char* kRecordingHelp = "A recording's directory";

std::unique_ptr<Command> record_command();
std::unique_ptr<Command> attach_command();
std::unique_ptr<Command> start_command();
std::unique_ptr<Command> stop_command();
std::unique_ptr<Command> mark_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> epochs_command();
std::unique_ptr<Command> writes_command();
std::unique_ptr<Command> read_command();
std::unique_ptr<Command> verify_command();
std::unique_ptr<Command> get_command();
std::unique_ptr<Command> history_command();
std::unique_ptr<Command> when_command();
std::unique_ptr<Command> histogram_command();
std::unique_ptr<Command> objects_command();
std::unique_ptr<Command> sql_command();
std::unique_ptr<Command> refs_command();
std::unique_ptr<Command> why_command();
std::unique_ptr<Command> biggest_command();
std::unique_ptr<Command> threads_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> leaks_command();
std::unique_ptr<Command> pollution_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> dap_command();
std::unique_ptr<Command> doctor_command();

// In the order of --help.
std::vector<std::unique_ptr<Command>> all_commands();

}  // namespace heapreel::cli
