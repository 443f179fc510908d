#include "cli/command.h"
#include "report/recording_report.h"

namespace heapreel::cli {
namespace {

class Epochs final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("epochs", "List a recording's timeline", "heapreel epochs run.reel");
    usage.operand("REC", path_, kRecordingHelp);
  }

  ExitStatus run(report::Style style) override {
    report::print_epochs(format::Recording(path_), style);
    return kExitOk;
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> epochs_command() {
  return std::make_unique<Epochs>();
}

}  // namespace heapreel::cli
