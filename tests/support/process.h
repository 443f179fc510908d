#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace heapreel::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Outcome {
  int status = 0;  // As a shell gives it: 128 plus the signal, for a process that was killed.
  std::string out;
  std::string err;
};

// A running command, for tests that talk to it. It is killed if it outlives this object. Set variables through `env`.
class Process {
 public:
  explicit Process(const Words& command, const std::filesystem::path& directory = ".");
  ~Process();

  int pid() const { return pid_; }
  // The next line of stdout, without its newline. Throws, quoting stderr, if stdout ends first.
  std::string read_line();
  void write_line(const std::string& line) const;
  // Writes a line and reads the answer.
  std::string converse(const std::string& line) {
    write_line(line);
    return read_line();
  }
  // Closes stdin and waits. `out` holds what read_line() has not taken.
  Outcome finish();

 private:
  bool read_more();
  std::string errors() const;

  int pid_ = 0;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::string unread_;
};

Outcome run(const Words& command, const std::filesystem::path& directory = ".");
// Throws, quoting the output, unless the command exits with `status`.
Outcome run_expecting(int status, const Words& command, const std::filesystem::path& directory = ".");

// The command line under test, followed by `arguments`.
Words heapreel(const Words& arguments);
// Runs heapreel with --json, expecting `status`.
Json ask(const Words& arguments, int status = 0);

// A new directory that is removed with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();
  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& content);
bool contains(const std::string& text, const std::string& part);

}  // namespace heapreel::test
