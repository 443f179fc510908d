#include "analysis/state/state_operand.h"
#include "cli/core_options.h"
#include "report/diff_report.h"

namespace heapreel::cli {
namespace {

constexpr uint64_t kTextLimit = 20;
constexpr uint64_t kJsonLimit = 10'000;

class Diff final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("diff", "Show what changed between two cores, two epochs, or one of each",
                   "heapreel diff run.reel@mark:before run.reel@mark:after --statics");
    usage.operand("BEFORE", before_, "A core of any process, or a recording and a time");
    usage.operand("AFTER", after_, "Likewise");
    usage.flag("--statics", options_.statics, "Keep to what static fields reach");
    usage.option("--class", "CLASS", class_name_, "Keep to this class, and the JDK objects that it holds");
    usage.flag("--pages", options_.pages_only, "Compare bytes only, even for a JVM");
    usage.option("--limit", "N|all", limit_, "Entries in each list (default: 20, or 10000 with --json); 0 is all");
    core_.declare(usage);
  }

  ExitStatus run(report::Style style) override {
    const uint64_t usual = style == report::Style::kJson ? kJsonLimit : kTextLimit;
    const uint64_t limit = limit_ ? parse_count("--limit", *limit_) : usual;
    options_.limit = limit == 0 ? SIZE_MAX : limit;
    options_.class_name = class_name_.value_or("");
    if (options_.pages_only && options_.filters()) throw Error("--pages cannot be combined with --statics or --class");

    analysis::DiffOptions options = options_;
    options.open = core_.open_options();
    const analysis::StateDiff diff = analysis::diff_states(before_, after_, options);
    report::print_diff(diff, options, style);
    return diff.differs ? kExitFindings : kExitOk;
  }

 private:
  std::string before_;
  std::string after_;
  std::optional<std::string> class_name_;
  std::optional<std::string> limit_;
  analysis::DiffOptions options_;
  CoreOptions core_;
};

}  // namespace

std::unique_ptr<Command> diff_command() {
  return std::make_unique<Diff>();
}

}  // namespace heapreel::cli
