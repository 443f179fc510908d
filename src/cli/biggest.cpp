#include "cli/state_argument.h"
#include "report/objects/biggest_report.h"

namespace heapreel::cli {
namespace {

class Biggest final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("biggest", "Show the objects that retain most, as the dominator tree from its top or from PATH",
                   "heapreel biggest run.reel@mark:loaded Sessions.ALL");
    state_.declare(usage);
    usage.operand("PATH", path_, kPathHelp);
    usage.option("--limit", options_.limit, "Objects to show directly below each");
    usage.option("--depth", options_.depth, "Levels to show; below the first, only objects with 5% of the whole");
  }

  ExitStatus run(report::Style style) override {
    constexpr uint64_t kMaxDepth = analysis::BiggestOptions::kMaxDepth;
    if (options_.depth < 1 || options_.depth > kMaxDepth)
      throw Error("--depth must be from 1 to " + std::to_string(kMaxDepth));
    options_.with_crowds = style == report::Style::kText;
    const auto from = path_ ? std::optional(analysis::Path::parse(*path_)) : std::nullopt;
    const auto state = state_.open();
    report::print_biggest(biggest_objects(*state, from, options_, analysis::Cache::of_user()), style);
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::optional<std::string> path_;
  analysis::BiggestOptions options_;
};

}  // namespace

std::unique_ptr<Command> biggest_command() {
  return std::make_unique<Biggest>();
}

}  // namespace heapreel::cli
