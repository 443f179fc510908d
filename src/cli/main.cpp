// Parses the command line, and turns errors into messages and exit statuses.

#include <CLI/CLI.hpp>

#include "analysis/state/state_operand.h"
#include "cli/command.h"

namespace heapreel::cli {
namespace {

class Subcommand final : public Usage {
 public:
  Subcommand(CLI::App& program, std::unique_ptr<Command> command) : program_(program), command_(std::move(command)) {
    declare_with_json(*command_, *this, json_);
  }

  // If this is the command named and it ends in "-- WORD...", takes those words. Returns how many arguments are left.
  int take_operands(int argc, char** argv) {
    if (operands_ == nullptr || argc < 2 || app_->get_name() != argv[1]) return argc;
    char** const separator = std::find(argv, argv + argc, std::string_view("--"));
    if (separator != argv + argc) operands_->assign(separator + 1, argv + argc);
    return static_cast<int>(separator - argv);
  }

  bool chosen() const { return app_->parsed(); }
  ExitStatus run() { return command_->run(json_ ? report::Style::kJson : report::Style::kText); }

  void describe(const std::string& name, const std::string& summary, const std::string& example) override {
    app_ = program_.add_subcommand(name, summary)->footer("Example:\n  " + example);
  }

  void operand(const std::string& name, std::string& value, const std::string& help) override {
    app_->add_option(name, value, help)->required()->type_name("");
  }

  void operand(const std::string& name, std::optional<std::string>& value, const std::string& help) override {
    add_option(name, help, [&value](const std::string& text) { value = text; })->type_name("");
  }

  void operand(const std::string& name, std::vector<std::string>& values, const std::string& help) override {
    app_->add_option(name, values, help)->required()->type_name("");
  }

  void operands(const std::string& name, std::vector<std::string>& values, const std::string& help) override {
    // Taken from argv afterwards, as CLI11 would split a word such as "[a,b]" into a list.
    operands_ = &values;
    app_->footer("After the options:\n  -- " + name + "...  " + help + "\n\n" + app_->get_footer());
  }

  void flag(const std::string& names, bool& value, const std::string& help) override {
    app_->add_flag(names, value, help);
  }

  void option(const std::string& names, const std::string& value_name, std::optional<std::string>& value,
              const std::string& help) override {
    add_option(names, help, [&value](const std::string& text) { value = text; })->type_name(value_name);
  }

  void option(const std::string& names, const std::string& value_name, std::vector<std::string>& values,
              const std::string& help) override {
    add_option(names, help, [&values](const std::string& text) { values.push_back(text); })
        ->type_name(value_name)
        ->trigger_on_parse();
  }

  void option(const std::string& names, uint64_t& value, const std::string& help) override {
    add_option(names, help, [&value, names](const std::string& text) { value = parse_count(names, text); })
        ->type_name(names == "--limit" ? "N|all" : "N")
        ->default_str(std::to_string(value));
  }

  void option(const std::string& names, std::optional<uint64_t>& value, uint64_t implied,
              const std::string& help) override {
    add_option(names, help,
               [&value, names, implied](const std::string& text) {
                 value = text.empty() ? implied : parse_number(text, "value for " + names);
               })
        ->type_name("[N]")
        ->expected(0, 1);
  }

 private:
  CLI::Option* add_option(const std::string& names, const std::string& help,
                          const std::function<void(const std::string&)>& take) {
    return app_->add_option_function<std::string>(names, take, help);
  }

  CLI::App& program_;
  CLI::App* app_ = nullptr;
  std::unique_ptr<Command> command_;
  std::vector<std::string>* operands_ = nullptr;
  bool json_ = false;
};

int run(int argc, char** argv) {
  CLI::App program("heapreel: a flight recorder for the Java heap", "heapreel");
  program.set_version_flag("--version", "heapreel " HEAPREEL_VERSION);
  program.require_subcommand(0, 1);
  std::vector<std::unique_ptr<Subcommand>> subcommands;
  for (auto& command : all_commands()) subcommands.push_back(std::make_unique<Subcommand>(program, std::move(command)));
  program.footer("Example:\n  heapreel record -o run.reel -- java -jar app.jar\n  heapreel writes run.reel --top");

  for (const auto& subcommand : subcommands) argc = subcommand->take_operands(argc, argv);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = program.get_subcommands();
    throw Error(std::string(error.what()) + " (see 'heapreel " + (chosen.empty() ? "" : chosen[0]->get_name() + " ") +
                "--help')");
  }
  for (const auto& subcommand : subcommands) {
    if (!subcommand->chosen()) continue;
    const ExitStatus status = subcommand->run();
    if (std::fflush(stdout) != 0) throw Error(std::string("cannot write the output: ") + std::strerror(errno));
    return status;
  }
  std::fputs(program.help().c_str(), stderr);
  return kExitBadInput;
}

}  // namespace
}  // namespace heapreel::cli

int main(int argc, char** argv) {
  try {
    return heapreel::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "heapreel: %s\n", heapreel::report::printable(error.what()).c_str());
    return heapreel::cli::kExitBadInput;
  }
}
