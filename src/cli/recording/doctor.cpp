#include "base/error.h"
#include "cli/recording/recording_arguments.h"
#include "doctor/attach_checks.h"
#include "report/doctor_report.h"

namespace heapreel::cli {
namespace {

class Doctor final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("doctor", "Say what will and will not work here, and the remedy",
                   "heapreel doctor -o /data/run.reel -- java -Xmx4g -jar app.jar");
    usage.option("-o,--output", "DIR", output_, "Where you would record (heapreel-%p.reel)");
    usage.operand("PID", pid_, "A running JVM: say instead whether 'heapreel attach' would work");
    usage.operands("JAVA", command_, "The java command to check, if not the default java; its program is not run");
  }

  ExitStatus run(report::Style style) override {
    if (output_ && output_->empty()) throw Error("--output needs a name");
    if (pid_ && !command_.empty()) throw Error("give a PID or a java command, not both");
    if (pid_ && pid_->find("java") != std::string::npos)
      throw Error("give the java command after '--', as in 'heapreel doctor -- java -Xmx4g'");
    report::print_diagnosis(
        pid_ ? doctor::diagnose_attach(parse_pid(*pid_), find_library(), output_) : doctor::diagnose(output_, command_),
        style);
    return kExitOk;
  }

 private:
  std::optional<std::string> output_;
  std::optional<std::string> pid_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> doctor_command() {
  return std::make_unique<Doctor>();
}

}  // namespace heapreel::cli
