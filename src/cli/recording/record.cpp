#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "cli/recording/recording_arguments.h"
#include "format/write/recording_directory.h"

namespace heapreel::cli {
namespace {

namespace fs = std::filesystem;
using format::DirectoryState;
using protocol::RecorderOptions;

void append_to_variable(const char* name, const std::string& item) {
  const char* earlier = getenv(name);
  setenv(name, (earlier == nullptr || *earlier == '\0' ? item : earlier + (":" + item)).c_str(), 1);
}

// The loader splits LD_PRELOAD at spaces and colons, but LD_LIBRARY_PATH only at colons.
void preload(const fs::path& library) {
  if (library.string().find(':') != std::string::npos) {
    throw Error("cannot preload " + library.string() + ", as its name holds a colon: move heapreel");
  }
  const bool has_space = library.string().find(' ') != std::string::npos;
  if (has_space) append_to_variable("LD_LIBRARY_PATH", library.parent_path());
  append_to_variable("LD_PRELOAD", has_space ? library.filename() : library);
}

// The library does the replacing, so a command that fails to start a JVM loses nothing.
void check_output(const std::string& path, bool force) {
  switch (format::inspect_directory(path)) {
    case DirectoryState::kForeign:
      throw Error(path + " exists and is not a heapreel recording: choose another name");
    case DirectoryState::kLiveRecording:
      throw Error(path + " is being recorded by a running JVM: choose another name");
    case DirectoryState::kRecording:
      if (!force) throw Error(path + " already holds a recording: pass --force to replace it");
      break;
    case DirectoryState::kAvailable:
      break;
  }
  const fs::path folder = fs::exists(path) ? fs::path(path) : fs::path(path).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    throw Error("cannot record in " + folder.string() + ": " + std::strerror(errno));
  }
}

class Record final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("record", "Run a command, and record every JVM that it starts",
                   "heapreel record -o run.reel --interval 100ms -- java -jar app.jar");
    arguments_.declare(usage);
    usage.operands("COMMAND", command_, "What to run: java, or anything that starts it");
  }

  // The command takes over this process and its stdout, so there is no result to print in any style.
  ExitStatus run(report::Style /*style*/) override {
    if (command_.empty())
      throw Error("no command to record: give it after '--', as in 'heapreel record -- java -jar app.jar'");
    RecorderOptions options = arguments_.options();
    // The command may change directory before it starts a JVM.
    options.output = fs::path(protocol::literal_output(fs::current_path().string())) / options.output;
    preload(find_library());
    check_output(options.output_for(getpid()), options.force);
    setenv(protocol::kOptionsVariable, options.to_string().c_str(), 1);

    std::vector<char*> arguments;
    for (std::string& word : command_) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments[0], arguments.data());
    throw Error("cannot run " + command_[0] + ": " + std::strerror(errno));
  }

 private:
  RecordingArguments arguments_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> record_command() {
  return std::make_unique<Record>();
}

}  // namespace heapreel::cli
