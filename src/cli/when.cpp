#include "cli/state_argument.h"
#include "report/history_report.h"

namespace heapreel::cli {
namespace {

class When final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("when", "Find the first epoch or watched store with which a comparison holds",
                   "heapreel when run.reel 'Ledger.TOTAL < 0'");
    state_.declare_recording(usage);
    usage.operand("COMPARISON", comparison_, "A PATH, one of == != < <= > >=, and a value");
    usage.option("--frames", frames_, "Frames to show of each stack; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    const auto comparison = analysis::Comparison::parse(comparison_);
    report::print_first_holding(analysis::first_holding(*state_.open(), comparison), style, frames_);
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string comparison_;
  uint64_t frames_ = 8;
};

}  // namespace

std::unique_ptr<Command> when_command() {
  return std::make_unique<When>();
}

}  // namespace heapreel::cli
