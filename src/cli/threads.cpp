#include "cli/state_argument.h"
#include "report/objects/threads_report.h"

namespace heapreel::cli {
namespace {

class Threads final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("threads", "Print every thread's stack, with the local variables of its frames",
                   "heapreel threads run.reel@mark:stuck");
    state_.declare(usage);
  }

  ExitStatus run(report::Style style) override {
    const auto state = state_.open();
    report::print_threads(threads_of(*state), style);
    return kExitOk;
  }

 private:
  StateArgument state_;
};

}  // namespace

std::unique_ptr<Command> threads_command() {
  return std::make_unique<Threads>();
}

}  // namespace heapreel::cli
