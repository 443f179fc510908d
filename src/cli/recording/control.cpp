// start, stop and mark.

#include "base/error.h"
#include "cli/recording/recording_arguments.h"
#include "protocol/control_client.h"
#include "report/control_report.h"

namespace heapreel::cli {
namespace {

using protocol::ControlVerb;

class Control final : public Command {
 public:
  explicit Control(ControlVerb verb) : verb_(verb) {}

  void declare(Usage& usage) override {
    if (verb_ == ControlVerb::kStart) {
      usage.describe("start",
                     "Start recording a JVM that is paused, or add traces, watches and marks to a running recording",
                     "heapreel start 4242 --trace shop.Order.total");
      declare_probe_options(usage, probes_);
    } else if (verb_ == ControlVerb::kStop) {
      usage.describe("stop", "Cut a last state, and pause a JVM's recorder", "heapreel stop 4242");
    } else {
      usage.describe("mark", "Cut a named state in a JVM that is being recorded", "heapreel mark 4242 before-deploy");
    }
    usage.operand("PID", pid_, kPidHelp);
    if (verb_ == ControlVerb::kMark) usage.operand("NAME", name_, "The state will be run.reel@mark:NAME");
  }

  ExitStatus run(report::Style style) override {
    const int pid = parse_pid(pid_);
    if (verb_ == ControlVerb::kMark && name_.empty()) throw Error("a mark needs a name");
    const std::string argument = verb_ == ControlVerb::kStart ? start_options().to_string() : name_;
    report::print_command_result(pid, verb_, probes_ != protocol::RecorderOptions(),
                                 send_command(protocol::Process(pid), verb_, argument), style);
    return kExitOk;
  }

 private:
  protocol::RecorderOptions start_options() const {
    protocol::RecorderOptions options;
    options.add_probes_of(probes_);
    return options;
  }

  ControlVerb verb_;
  std::string pid_;
  std::string name_;
  protocol::RecorderOptions probes_;
};

}  // namespace

std::unique_ptr<Command> start_command() {
  return std::make_unique<Control>(ControlVerb::kStart);
}

std::unique_ptr<Command> stop_command() {
  return std::make_unique<Control>(ControlVerb::kStop);
}

std::unique_ptr<Command> mark_command() {
  return std::make_unique<Control>(ControlVerb::kMark);
}

}  // namespace heapreel::cli
