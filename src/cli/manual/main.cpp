// Runs during the build: fills in the templates of the man page and the shell completions from what the commands
// declare. Takes the folder of templates and the folder to write to.

#include <fmt/format.h>

#include <fstream>

#include "base/error.h"
#include "cli/manual/outline.h"

namespace heapreel::cli {
namespace {

using Outlines = std::vector<Outline>;
using Parameter = Outline::Parameter;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// Escaped so that an example can be pasted, and so that no line is taken for a request.
std::string roff(const std::string& text) {
  return "\\&" + replaced(replaced(replaced(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

// Good for zsh and fish alike.
std::string quote(const std::string& text) {
  return "'" + replaced(text, "'", "'\\''") + "'";
}

std::string man_sections(const Outlines& commands) {
  std::string out;
  for (const Outline& command : commands) {
    std::string synopsis = "heapreel " + command.name + " [OPTIONS]";
    for (const Parameter& operand : command.positionals) synopsis += " " + operand.value;
    out += fmt::format(".SS {}\n{}.\n", roff(synopsis), roff(command.summary));
    for (const Parameter& operand : command.positionals) {
      out += fmt::format(".TP\n\\fI{}\\fR\n{}\n", roff(operand.value), roff(operand.help));
    }
    for (const Parameter& option : command.options) {
      out += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(fmt::format("{}", fmt::join(option.names, ", "))),
                         roff(option.value), roff(option.help));
    }
    out += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command.example));
  }
  return out;
}

std::string bash_cases(const Outlines& commands) {
  std::string out;
  std::string names;
  for (const Outline& command : commands) {
    std::string options;
    std::string valued;
    for (const Parameter& option : command.options) {
      const std::string words = fmt::format(" {}", fmt::join(option.names, " "));
      options += words;
      if (option.needs_value() && !option.takes_file()) valued += words;
    }
    out += fmt::format("    {}) words='{}' valued='{}' ;;\n", command.name, options, valued);
    names += command.name + " ";
  }
  return out + fmt::format("    '') words='{}--help --version' ;;\n", names);
}

std::string zsh_cases(const Outlines& commands) {
  std::string out;
  std::string names;
  for (const Outline& command : commands) {
    out += fmt::format("  {}) specs=(\n", command.name);
    for (const Parameter& option : command.options) {
      const std::string help = replaced(replaced(option.help, "[", "\\["), "]", "\\]");
      const std::string value =
          option.needs_value() ? ":" + option.value + (option.takes_file() ? ":_files" : ": ") : "";
      for (const std::string& name : option.names) {
        out += fmt::format("    {}\n", quote(fmt::format("*{}[{}]{}", name, help, value)));
      }
    }
    out += "  ) ;;\n";
    names += "    " + quote(command.name + ":" + command.summary) + "\n";
  }
  return out + "  '') names=(\n" + names + "  ) ;;\n";
}

std::string fish_rules(const Outlines& commands) {
  std::string out;
  for (const Outline& command : commands) {
    out += fmt::format("complete -c heapreel -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                       quote(command.summary));
    for (const Parameter& option : command.options) {
      out += fmt::format("complete -c heapreel -n '__heapreel_options_of {}'", command.name);
      for (const std::string& name : option.names) {
        out += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (option.needs_value()) out += option.takes_file() ? " -r" : " -x";
      out += " -d " + quote(option.help) + "\n";
    }
  }
  return out;
}

void fill_in(const std::string& source, const std::string& target, const std::string& commands) {
  std::string text;
  if (!std::getline(std::ifstream(source), text, '\0')) throw Error("cannot read " + source);
  std::ofstream file(target);
  file << replaced(replaced(text, "@VERSION@", HEAPREEL_VERSION), "@COMMANDS@\n", commands);
  if (!file.flush()) throw Error("cannot write " + target);
}

void generate(const std::string& templates, const std::string& output) {
  Outlines commands;
  for (const auto& command : all_commands()) commands.emplace_back(*command);
  for (const auto& [name, write] : {std::pair{"/heapreel.1", &man_sections},
                                    {"/heapreel.bash", &bash_cases},
                                    {"/heapreel.zsh", &zsh_cases},
                                    {"/heapreel.fish", &fish_rules}}) {
    fill_in(templates + name + ".in", output + name, write(commands));
  }
}

}  // namespace
}  // namespace heapreel::cli

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw heapreel::Error("give the folder of templates and the folder to write to");
    heapreel::cli::generate(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}
