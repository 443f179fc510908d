#include "analysis/objects/path.h"
#include "cli/state_argument.h"
#include "report/objects/listing.h"
#include "report/objects/referrers_report.h"

namespace heapreel::cli {
namespace {

class Refs final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("refs", "List the slots that hold an object or any address, and their owners",
                   "heapreel refs run.reel@12 0xf0000010 --depth 2");
    state_.declare(usage);
    usage.operand("PATH", path_, kPathHelp);
    usage.option("--depth", depth_, "Repeat for the owners, to this many levels");
    usage.option("--limit", limit_, "Lines to show; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    if (depth_ == 0) throw Error("--depth must be at least 1");
    const auto path = analysis::Path::parse(path_);
    const auto state = state_.open();
    report::print_referrers(referrers_of(*state, require_address(*state, path), depth_), style, limit_);
    report::warn_of_left_out(state->left_out_bytes());
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string path_;
  uint64_t depth_ = 1;
  uint64_t limit_ = 100;
};

}  // namespace

std::unique_ptr<Command> refs_command() {
  return std::make_unique<Refs>();
}

}  // namespace heapreel::cli
