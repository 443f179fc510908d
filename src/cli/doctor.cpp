#include "base/error.h"
#include "cli/command.h"
#include "report/doctor_report.h"

namespace heapreel::cli {
namespace {

class Doctor final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("doctor", "Say what will and will not work here, and the remedy",
                   "heapreel doctor -o /data/run.reel -- java -Xmx4g -jar app.jar");
    usage.option("-o,--output", "DIR", output_, "Where you would record (heapreel-%p.reel)");
    usage.operands("JAVA", command_, "The java command to check, if not the default java; its program is not run");
  }

  ExitStatus run(report::Style style) override {
    if (output_ && output_->empty()) throw Error("--output needs a name");
    report::print_diagnosis(doctor::diagnose(output_, command_), style);
    return kExitOk;
  }

 private:
  std::optional<std::string> output_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> doctor_command() {
  return std::make_unique<Doctor>();
}

}  // namespace heapreel::cli
