#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace heapreel::cli {

// What one command declares, as data.
struct Outline final : Usage {
  struct Parameter {
    std::vector<std::string> names;  // Empty for an operand.
    std::string value;               // Empty for a flag.
    std::string help;

    bool takes_file() const { return value == "FILE" || value == "DIR"; }
    bool needs_value() const { return !value.empty() && !value.starts_with('['); }
  };

  std::string name;
  std::string summary;
  std::string example;
  std::vector<Parameter> positionals;
  std::vector<Parameter> options;

  explicit Outline(Command& command) {
    bool unused = false;
    declare_with_json(command, *this, unused);
    flag("-h,--help", unused, "Print this command's help");
  }

  void describe(const std::string& its_name, const std::string& its_summary, const std::string& its_example) override {
    name = its_name;
    summary = its_summary;
    example = its_example;
  }

  void operand(const std::string& value_name, std::string& /*value*/, const std::string& help) override {
    positionals.push_back({{}, value_name, help});
  }

  void operand(const std::string& value_name, std::optional<std::string>& /*value*/, const std::string& help) override {
    positionals.push_back({{}, "[" + value_name + "]", help});
  }

  void operand(const std::string& value_name, std::vector<std::string>& /*values*/, const std::string& help) override {
    positionals.push_back({{}, value_name + "...", help});
  }

  void operands(const std::string& value_name, std::vector<std::string>& /*values*/, const std::string& help) override {
    positionals.push_back({{}, "-- " + value_name + "...", help});
  }

  void flag(const std::string& names, bool& /*value*/, const std::string& help) override { add(names, "", help); }

  void option(const std::string& names, const std::string& value_name, std::optional<std::string>& /*value*/,
              const std::string& help) override {
    add(names, value_name, help);
  }

  void option(const std::string& names, const std::string& value_name, std::vector<std::string>& /*values*/,
              const std::string& help) override {
    add(names, value_name, help);
  }

  void option(const std::string& names, uint64_t& value, const std::string& help) override {
    add(names, names == "--limit" ? "N|all" : "N", help + " (" + std::to_string(value) + ")");
  }

  void option(const std::string& names, std::optional<uint64_t>& /*value*/, uint64_t /*implied*/,
              const std::string& help) override {
    add(names, "[N]", help);
  }

 private:
  void add(const std::string& names, const std::string& value, const std::string& help) {
    Parameter parameter{{""}, value, help};
    for (const char character : names) {
      if (character == ',') {
        parameter.names.emplace_back();
      } else {
        parameter.names.back() += character;
      }
    }
    options.push_back(std::move(parameter));
  }
};

}  // namespace heapreel::cli
