#include "cli/command.h"
#include "report/epochs_report.h"

namespace heapreel::cli {
namespace {

class Epochs final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("epochs", "List a recording's timeline", "heapreel epochs run.reel");
    usage.operand("REC", path_, kRecordingHelp);
  }

  ExitStatus run(report::Style style) override {
    const format::Recording recording(path_);
    report::print_epochs(analysis::list_epochs(recording), style);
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
