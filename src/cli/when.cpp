#include "analysis/history/two_paths.h"
#include "cli/state_argument.h"
#include "report/history_report.h"

namespace heapreel::cli {
namespace {

class When final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("when", "Find the first state or logged store with which a comparison holds",
                   "heapreel when run.reel 'Ledger.TOTAL < 0'");
    state_.declare_recording(usage);
    usage.operand("COMPARISON", comparison_,
                  "A PATH or a field of every instance, one of == != < <= > >=, and a value or another PATH");
    usage.flag("--all", all_, "Give the first for each instance");
    usage.flag("--by-writer", by_writer_, "Count the answers of --all by thread and line");
    usage.option("--frames", frames_, "Frames to show of each stack; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    auto typed = analysis::parse_path_comparison(comparison_);
    const auto state = state_.open();
    typed.comparison.path = from_address(*state, typed.comparison.path);
    const analysis::Path other = typed.other ? from_address(*state, *typed.other) : analysis::Path();
    const auto simple = with_literal(*state, typed);
    if (!all_ && !by_writer_) {
      const analysis::FirstHolding found =
          simple ? first_holding(*state, *simple) : first_holding_of_two(*state, typed.comparison, other);
      report::print_first_holding(found, state->timeline()->recording().path(), style, frames_);
      return kExitOk;
    }
    const auto printer = report::HistoryPrinter::create(
        {.style = style, .frames_shown = frames_, .by_writer = by_writer_, .are_answers = true});
    const auto print = [&](const analysis::Gaps& before, const analysis::HistoryEntry& entry) {
      printer->add(before, entry, "");
    };
    printer->finish(simple ? each_first_holding(*state, *simple, print)
                           : each_first_holding_of_two(*state, typed.comparison, other, print));
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string comparison_;
  bool all_ = false;
  bool by_writer_ = false;
  uint64_t frames_ = 8;
};

}  // namespace

std::unique_ptr<Command> when_command() {
  return std::make_unique<When>();
}

}  // namespace heapreel::cli
