#include <fmt/format.h>

#include "cli/command.h"
#include "report/leaks_report.h"

namespace heapreel::cli {
namespace {

class Leaks final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("leaks", "Find the structures that keep growing, what holds them and who adds to them",
                   "heapreel leaks run.reel --from mark:warm");
    usage.operand("REC", path_, kRecordingHelp);
    usage.option("--from", "TIME", from_, "Start at this state; as in 12, 30s or mark:warm");
    usage.option("--to", "TIME", to_, "End at this state");
    usage.option("--samples", samples_, "States to compare, evenly spaced");
    usage.option("--limit", limit_, "Suspects to show; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    if (samples_ < analysis::kMinLeakSamples || samples_ > kMaxSamples) {
      throw Error(fmt::format("--samples must be from {} to {}", analysis::kMinLeakSamples, kMaxSamples));
    }
    const auto timeline = std::make_shared<analysis::Timeline>(path_);
    analysis::LeakOptions options =
        analysis::leak_span(timeline->recording(), from_.value_or("first"), to_.value_or("last"));
    options.samples = samples_;
    options.progress = report::terminal_progress();
    const analysis::Leaks leaks = find_leaks(timeline, options);
    report::print_leaks(leaks, style, limit_);
    return kExitOk;
  }

 private:
  static constexpr uint64_t kMaxSamples = 200;

  std::string path_;
  std::optional<std::string> from_;
  std::optional<std::string> to_;
  uint64_t samples_ = analysis::LeakOptions().samples;
  uint64_t limit_ = 5;
};

}  // namespace

std::unique_ptr<Command> leaks_command() {
  return std::make_unique<Leaks>();
}

}  // namespace heapreel::cli
