#include "analysis/objects/path.h"
#include "cli/state_argument.h"
#include "report/objects/value_report.h"

namespace heapreel::cli {
namespace {

class Get final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("get", "Print a value or an object at a state",
                   "heapreel get run.reel@mark:loaded Config.INSTANCE.timeout");
    state_.declare(usage);
    usage.operand("PATH", path_, kPathHelp);
    usage.option("--depth", options_.depth, "Levels of objects to open, up to 100");
    usage.option("--limit", options_.limit, "Elements to show of each array or container");
    usage.flag("--raw", options_.raw, "Show the fields of strings, boxes, containers and other values");
  }

  ExitStatus run(report::Style style) override {
    const auto path = analysis::Path::parse(path_);
    const auto state = state_.open();
    report::print_value(view_at(*state, path, options_), style);
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string path_;
  analysis::ViewOptions options_;
};

}  // namespace

std::unique_ptr<Command> get_command() {
  return std::make_unique<Get>();
}

}  // namespace heapreel::cli
