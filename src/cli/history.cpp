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
    usage.operand("PATH", paths_, std::string(kPathHelp) + ". Or a field of every instance: Order.total");
    usage.flag("--by-writer", by_writer_, "Count the changes by thread and line");
    usage.option("--frames", frames_, "Frames to show of each stack; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    // A mistake in the syntax is told before one about the recording.
    for (const std::string& path : paths_) analysis::parse_history_path(path);
    const auto state = state_.open();
    std::vector<analysis::HistorySubject> subjects;
    subjects.reserve(paths_.size());
    for (const std::string& path : paths_) subjects.push_back(analysis::find_history_subject(*state, path));
    const auto printer = report::HistoryPrinter::create({style, frames_, by_writer_});
    const auto print = [&](const analysis::Gaps& before, const analysis::HistoryEntry& entry,
                           const analysis::HistorySubject& subject) {
      printer->add(before, entry, subjects.size() > 1 ? std::string_view(subject.text) : std::string_view());
    };
    printer->finish(analysis::history(*state, subjects, print));
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::vector<std::string> paths_;
  bool by_writer_ = false;
  uint64_t frames_ = 8;
};

}  // namespace

std::unique_ptr<Command> history_command() {
  return std::make_unique<History>();
}

}  // namespace heapreel::cli
