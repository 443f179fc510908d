#include "cli/core_options.h"
#include "sql/interruption.h"
#include "sql/prompt.h"

namespace heapreel::cli {
namespace {

class Sql final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("sql", "Query objects, states and stores in SQL, with a table for each class",
                   "heapreel sql run.reel@last 'select id, total from \"shop.Order\" where total < 0'");
    usage.operand("STATE", state_, "A recording and a time, as in run.reel@mark:NAME, or a JVM's core");
    usage.operand("QUERY", query_, "In SQLite's dialect. Without one: a prompt, or the queries on stdin");
    usage.flag("--csv", csv_, "Print comma-separated values");
    core_.declare(usage);
  }

  ExitStatus run(report::Style style) override {
    const bool json = style == report::Style::kJson;
    if (json && csv_) throw Error("give --json or --csv, not both");
    const std::string statement = query_ ? sql::only_statement(*query_) : "";
    sql::Session session(state_, core_.open_options(),
                         json   ? sql::Format::kJson
                         : csv_ ? sql::Format::kCsv
                                : sql::Format::kTable);
    try {
      if (query_) {
        session.run(statement);
      } else {
        run_statements_of_stdin(session);
      }
    } catch (const sql::Interrupted&) {
      // A shell stops its script only if the command died of the signal.
      std::fflush(stdout);
      std::signal(SIGINT, SIG_DFL);
      std::raise(SIGINT);
      throw;
    }
    return kExitOk;
  }

 private:
  std::string state_;
  std::optional<std::string> query_;
  bool csv_ = false;
  CoreOptions core_;
};

}  // namespace

std::unique_ptr<Command> sql_command() {
  return std::make_unique<Sql>();
}

}  // namespace heapreel::cli
