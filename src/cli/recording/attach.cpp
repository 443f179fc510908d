#include "attach/attach.h"

#include "cli/recording/recording_arguments.h"
#include "report/control_report.h"

namespace heapreel::cli {
namespace {

class Attach final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("attach", "Start a new recording in a JVM that is already running",
                   "heapreel attach 4242 -o run.reel --watch shop.Config.timeoutMs");
    arguments_.declare(usage);
    usage.operand("PID", pid_, kPidHelp);
  }

  ExitStatus run(report::Style style) override {
    const int pid = parse_pid(pid_);
    report::print_attachment(pid, attach::attach(pid, find_library(), arguments_.options(), arguments_.output()),
                             style);
    return kExitOk;
  }

 private:
  RecordingArguments arguments_;
  std::string pid_;
};

}  // namespace

std::unique_ptr<Command> attach_command() {
  return std::make_unique<Attach>();
}

}  // namespace heapreel::cli
