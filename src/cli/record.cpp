#include <unistd.h>

#include <filesystem>

#include "cli/probe_options.h"
#include "format/write/recording_directory.h"

namespace heapreel::cli {
namespace {

namespace fs = std::filesystem;
using format::DirectoryState;
using protocol::RecorderOptions;

fs::path find_library() {
  fs::path library =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / HEAPREEL_LIB_DIR / "libheapreel.so";
  if (!fs::exists(library)) throw Error(library.string() + " is missing: keep heapreel's bin and lib folders together");
  return library;
}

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
    usage.option("-o,--output", "DIR", output_, "Where to record; %p is the pid (heapreel-%p.reel)");
    usage.flag("--force", flags_.force, "Replace a recording that is already there");
    usage.option("--interval", "TIME", interval_, "Mean length of an epoch; 0 cuts only at start, marks and exit (1s)");
    usage.option("--overhead", "SHARE", overhead_,
                 "Spend at most this share of the program's CPU, as in 5%, by longer epochs and fewer first touches");
    usage.flag("--exact", flags_.exact, "Log every page's first touch and save all garbage, whatever it costs");
    usage.flag("--at-gc", flags_.at_gc, "Also cut before and after each collection");
    usage.flag("--self-check", flags_.self_check, "Also store hashes of all used pages at each cut, for verify");
    declare_probe_options(usage, flags_);
    usage.option("--watch", "PATH", flags_.watches,
                 "Log every store to this field, element or range such as [0..9]; repeatable");
    usage.flag("--allocations", flags_.allocations,
               "Sample allocations with their stacks, for 'heapreel leaks'; JDK 11 and later");
    usage.option("--max-size", "SIZE", max_size_, "Drop the oldest epochs to stay under this size, as in 2G");
    usage.flag("--paused", flags_.paused, "Protect and record nothing until 'heapreel start PID'");
    usage.operands("COMMAND", command_, "What to run: java, or anything that starts it");
  }

  // The command takes over this process and its stdout, so there is no result to print in any style.
  ExitStatus run(report::Style /*style*/) override {
    if (command_.empty())
      throw Error("no command to record: give it after '--', as in 'heapreel record -- java -jar app.jar'");
    RecorderOptions options = chosen_options();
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
  // The command line goes on top of what the environment already asks for.
  RecorderOptions chosen_options() const {
    const char* inherited = getenv(protocol::kOptionsVariable);
    RecorderOptions options = RecorderOptions::parse(inherited == nullptr ? "" : inherited);
    if (output_) options.output = *output_;
    if (options.output.empty()) throw Error("--output needs a name");
    if (interval_) options.interval = protocol::parse_interval(*interval_);
    if (overhead_) options.overhead_ppm = protocol::parse_overhead(*overhead_);
    if (max_size_) options.max_size = protocol::parse_size(*max_size_);
    options.add_probes_of(flags_);
    options.allocations |= flags_.allocations;
    options.force |= flags_.force;
    options.paused |= flags_.paused;
    options.exact |= flags_.exact;
    options.at_gc |= flags_.at_gc;
    options.self_check |= flags_.self_check;

    // The command may change directory before it starts a JVM.
    std::string directory;
    for (const char character : fs::current_path().string()) directory.append(character == '%' ? 2 : 1, character);
    options.output = fs::path(directory) / options.output;
    return options;
  }

  std::optional<std::string> output_;
  std::optional<std::string> interval_;
  std::optional<std::string> overhead_;
  std::optional<std::string> max_size_;
  RecorderOptions flags_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> record_command() {
  return std::make_unique<Record>();
}

}  // namespace heapreel::cli
