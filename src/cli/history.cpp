#include "cli/state_argument.h"
#include "report/history_report.h"

namespace heapreel::cli {
namespace {

class History final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("history", "List each change to a value or an object, and who made it",
                   "heapreel history run.reel Config.INSTANCE.timeout");
    state_.declare_recording(usage);
    usage.operand("PATH", path_, kPathHelp);
    usage.option("--frames", frames_, "Frames to show of each stack; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    const auto path = analysis::parse_history_path(path_);
    const auto printer = report::HistoryPrinter::create(style, frames_);
    const auto print = [&](const analysis::Gaps& before, const analysis::HistoryEntry& entry) {
      printer->add(before, entry);
    };
    printer->finish(analysis::history(*state_.open(), path, print));
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string path_;
  uint64_t frames_ = 8;
};

}  // namespace

std::unique_ptr<Command> history_command() {
  return std::make_unique<History>();
}

}  // namespace heapreel::cli
