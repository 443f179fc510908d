#include "cli/recording/recording_arguments.h"

#include <charconv>

#include "base/error.h"

namespace heapreel::cli {

void declare_probe_options(Usage& usage, protocol::RecorderOptions& typed) {
  usage.option("--trace", "PATTERN", typed.traces,
               "Log every store to a field of all instances, to a class, or to a package as in 'shop.*'; repeatable");
  usage.option("--watch", "PATH", typed.watches,
               "Log every store to this field, element or range such as [0..9]; repeatable");
  usage.option("--mark-when", "CONDITION", typed.mark_whens,
               "Cut the mark 'when' after a store that makes it hold, as in 'Order.total < 0'; repeatable");
  usage.option("--mark-on-throw", "CLASS", typed.mark_throws,
               "Cut the mark 'throw' where an exception of this class or a subclass is made; repeatable");
  usage.option("--mark-at", "CLASS.METHOD", typed.mark_ats,
               "Cut a mark of this name on entry to the method; repeatable");
  usage.flag("--tests", typed.tests, "Cut marks before and after each JUnit or TestNG test, for 'heapreel pollution'");
}

void RecordingArguments::declare(Usage& usage) {
  usage.option("-o,--output", "DIR", output_, "Where to record; %p is the pid (heapreel-%p.reel)");
  usage.flag("--force", flags_.force, "Replace a recording that is already there");
  usage.option("--interval", "TIME", interval_, "Mean length of an epoch; 0 cuts only at start, marks and exit (1s)");
  usage.option("--overhead", "SHARE", overhead_,
               "Spend at most this share of the program's CPU, as in 5%, by longer epochs and fewer first touches");
  usage.flag("--exact", flags_.exact, "Log every page's first touch and save all garbage, whatever it costs");
  usage.flag("--at-gc", flags_.at_gc, "Also cut before and after each collection");
  usage.flag("--self-check", flags_.self_check, "Also store hashes of all used pages at each cut, for verify");
  declare_probe_options(usage, flags_);
  usage.flag("--allocations", flags_.allocations,
             "Sample allocations with their stacks, for 'heapreel leaks'; JDK 11 and later");
  usage.option("--max-size", "SIZE", max_size_, "Drop the oldest epochs to stay under this size, as in 2G");
  usage.flag("--paused", flags_.paused, "Protect and record nothing until 'heapreel start PID'");
}

protocol::RecorderOptions RecordingArguments::options() const {
  const char* inherited = getenv(protocol::kOptionsVariable);
  auto options = protocol::RecorderOptions::parse(inherited == nullptr ? "" : inherited);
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
  return options;
}

std::optional<std::string> RecordingArguments::output() const {
  const std::string chosen = options().output;
  return output_ || chosen != protocol::RecorderOptions().output ? std::optional(chosen) : std::nullopt;
}

int parse_pid(const std::string& text) {
  int pid = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, pid).ptr != end || pid <= 0) {
    throw Error("bad PID '" + text + "': give the JVM's process id, as ps shows it here");
  }
  return pid;
}

std::filesystem::path find_library() {
  std::filesystem::path library =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / HEAPREEL_LIB_DIR / "libheapreel.so";
  if (!std::filesystem::exists(library))
    throw Error(library.string() + " is missing: keep heapreel's bin and lib folders together");
  return library;
}

}  // namespace heapreel::cli
