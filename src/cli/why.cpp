#include "analysis/objects/path.h"
#include "cli/state_argument.h"
#include "report/objects/retention_report.h"

namespace heapreel::cli {
namespace {

class Why final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("why", "Show the shortest strong chain from a root to an object, and since when it held",
                   "heapreel why run.reel@last 0xf0000010");
    state_.declare(usage);
    usage.operand("PATH", path_, kPathHelp);
  }

  ExitStatus run(report::Style style) override {
    const auto path = analysis::Path::parse(path_);
    const auto state = state_.open();
    report::print_retention(retention_of(*state, require_object(*state, path)), style);
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> why_command() {
  return std::make_unique<Why>();
}

}  // namespace heapreel::cli
