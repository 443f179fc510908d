#include "cli/command.h"
#include "report/verify_report.h"

namespace heapreel::cli {
namespace {

class Verify final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("verify", "Check that every epoch is whole, and equal to its self-check",
                   "heapreel verify run.reel");
    usage.operand("REC", path_, kRecordingHelp);
    usage.flag("--heap", heap_, "Also find the first epoch with a broken object header or reference");
  }

  ExitStatus run(report::Style style) override {
    const analysis::Verdict verdict = analysis::verify(path_, heap_, report::terminal_progress());
    report::print_verdict(verdict, style);
    return verdict.ok() ? kExitOk : kExitFindings;
  }

 private:
  std::string path_;
  bool heap_ = false;
};

}  // namespace

std::unique_ptr<Command> verify_command() {
  return std::make_unique<Verify>();
}

}  // namespace heapreel::cli
