#include "cli/command.h"
#include "report/info_report.h"

namespace heapreel::cli {
namespace {

class Info final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("info", "Say what a recording is, and how it ended", "heapreel info run.reel");
    usage.operand("REC", path_, kRecordingHelp);
  }

  ExitStatus run(report::Style style) override {
    const format::Recording recording(path_);
    report::print_info(analysis::summarize(recording), style);
    return kExitOk;
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> info_command() {
  return std::make_unique<Info>();
}

}  // namespace heapreel::cli
