#include "analysis/state/state_origin.h"
#include "cli/core_options.h"
#include "export/core_writer.h"
#include "export/hprof_writer.h"
#include "report/export_report.h"
#include "report/objects/listing.h"

namespace heapreel::cli {
namespace {

class Export final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("export", "Write a state as an HPROF heap dump or an ELF core",
                   "heapreel export run.reel@mark:loaded --hprof heap.hprof.gz");
    usage.operand("STATE", state_, "A JVM's core, or a recording and a time");
    usage.option("--hprof", "FILE", hprof_, "For VisualVM and the like; gzipped if FILE ends in .gz");
    usage.option("--core", "FILE", core_, "The heap's pages at their own addresses, for gdb");
    usage.flag("--redact", options_.redact, "With --hprof: blank strings and primitive values, and keep the graph");
    usage.flag("--all", options_.include_dead, "With --hprof: also objects that no root reaches");
    usage.flag("--force", force_, "Replace FILE if it exists");
    core_options_.declare(usage);
  }

  ExitStatus run(report::Style style) override {
    if (hprof_.has_value() == core_.has_value()) throw Error("give either --hprof FILE or --core FILE");
    if (core_ && options_.redact) throw Error("--redact needs --hprof: a core holds the heap's pages as they are");
    const std::string path = hprof_.value_or(core_.value_or(""));
    const auto state = analysis::open_state(state_, core_options_.open_options());
    exports::OutputFile file(path, force_);
    if (hprof_) {
      options_.unix_ms = origin_of(*state).unix_ms;
      exports::write_hprof(file, *state, options_);
    } else {
      exports::write_core(file, state->memory(), state->heap_layout().used_runs(), origin_of(*state).pid);
    }
    file.commit();
    if (core_ || options_.include_dead)
      report::warn_of_left_out(state->left_out_bytes(),
                               core_ ? ". The core lacks its whole pages, and has 0 for the rest" : "");
    if (style == report::Style::kJson) report::print_exported_json(path, hprof_ ? "hprof" : "core");
    return kExitOk;
  }

 private:
  std::string state_;
  std::optional<std::string> hprof_;
  std::optional<std::string> core_;
  bool force_ = false;
  exports::HprofOptions options_;
  CoreOptions core_options_;
};

}  // namespace

std::unique_ptr<Command> export_command() {
  return std::make_unique<Export>();
}

}  // namespace heapreel::cli
