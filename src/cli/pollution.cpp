#include "cli/command.h"
#include "report/objects/pollution_report.h"

namespace heapreel::cli {
namespace {

class Pollution final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("pollution", "List what each test left changed in static state, and who wrote it",
                   "heapreel pollution tests.reel");
    usage.operand("REC", path_, "A recording that was made with --tests");
    usage.flag("--all", all_, "Also list what classes' initialisers did, and the caches of the JDK and the test tools");
  }

  ExitStatus run(report::Style style) override {
    const auto timeline = std::make_shared<analysis::Timeline>(path_);
    const analysis::Pollution pollution = find_pollution(timeline, all_, report::terminal_progress());
    report::print_pollution(pollution, style);
    return kExitOk;
  }

 private:
  std::string path_;
  bool all_ = false;
};

}  // namespace

std::unique_ptr<Command> pollution_command() {
  return std::make_unique<Pollution>();
}

}  // namespace heapreel::cli
