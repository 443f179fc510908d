#include "cli/state_argument.h"
#include "report/objects/histogram_report.h"
#include "report/objects/listing.h"

namespace heapreel::cli {
namespace {

class Histogram final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("histogram", "Count the reachable objects of a state by class",
                   "heapreel histogram run.reel@mark:loaded");
    state_.declare(usage);
    usage.flag("--all", all_, "Dead objects too");
    usage.flag("--retained", retained_, "Also what each class's instances alone keep alive, and sort by that");
    usage.option("--limit", limit_, "Lines to show; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    const auto state = state_.open();
    const auto population = all_ ? analysis::Population::kAll : analysis::Population::kReachable;
    const auto sizes = retained_ ? analysis::Sizes::kRetained : analysis::Sizes::kOwn;
    report::print_histogram(histogram(*state, population, sizes, analysis::Cache::of_user()), style, limit_);
    if (all_) report::warn_of_left_out(state->left_out_bytes());
    return kExitOk;
  }

 private:
  StateArgument state_;
  bool all_ = false;
  bool retained_ = false;
  uint64_t limit_ = 40;
};

}  // namespace

std::unique_ptr<Command> histogram_command() {
  return std::make_unique<Histogram>();
}

}  // namespace heapreel::cli
