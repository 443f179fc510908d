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
    usage.option("--where", "COMPARISON", conditions_, "Only those for which it holds, as in 'total < 0'; repeatable");
    usage.option("--fields", "LIST", fields_, "Show these fields or paths, as in id,total,customer.name");
    usage.flag("--subclasses", subclasses_, "Instances of its subclasses too");
    usage.flag("--all", all_, "Dead objects too");
    usage.option("--limit", limit_, "Lines to show; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    std::vector<analysis::PathComparison> conditions;
    conditions.reserve(conditions_.size());
    for (const std::string& text : conditions_) conditions.push_back(analysis::parse_path_comparison(text));
    const auto paths = fields_ ? analysis::InstancePath::parse_list(*fields_) : std::vector<analysis::Path>();
    const auto state = state_.open();
    const auto population = all_ ? analysis::Population::kAll : analysis::Population::kReachable;
    analysis::Instances instances = instances_of(*state, class_, subclasses_, population);
    std::vector<analysis::InstancePath> fields;
    fields.reserve(paths.size());
    for (const analysis::Path& path : paths) fields.emplace_back(instances, path);
    for (const analysis::PathComparison& condition : conditions) keep_where(instances, condition);
    report::print_instances(instances, fields, style, limit_);
    if (all_) report::warn_of_left_out(state->left_out_bytes());
    return kExitOk;
  }

 private:
  StateArgument state_;
  std::string class_;
  std::vector<std::string> conditions_;
  std::optional<std::string> fields_;
  bool subclasses_ = false;
  bool all_ = false;
  uint64_t limit_ = 100;
};

}  // namespace

std::unique_ptr<Command> objects_command() {
  return std::make_unique<Objects>();
}

}  // namespace heapreel::cli
