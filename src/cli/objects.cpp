#include "cli/state_argument.h"
#include "report/objects/instances_report.h"
#include "report/objects/listing.h"

namespace heapreel::cli {
namespace {

class Objects final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("objects", "List the reachable instances of a class",
                   "heapreel objects run.reel@last com.acme.Session");
    state_.declare(usage);
    usage.operand("CLASS", class_, "A class or an interface. Its package may be left out");
    usage.flag("--subclasses", subclasses_, "Instances of its subclasses too");
    usage.flag("--all", all_, "Dead objects too");
    usage.option("--limit", limit_, "Lines to show; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    const auto state = state_.open();
    const auto population = all_ ? analysis::Population::kAll : analysis::Population::kReachable;
    report::print_instances(instances_of(*state, class_, subclasses_, population), style, limit_);
    if (all_) report::warn_of_left_out(state->left_out_bytes());
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string class_;
  bool subclasses_ = false;
  bool all_ = false;
  uint64_t limit_ = 100;
};

}  // namespace

std::unique_ptr<Command> objects_command() {
  return std::make_unique<Objects>();
}

}  // namespace heapreel::cli
