#include <fmt/format.h>

#include "analysis/state/open_state.h"
#include "cli/command.h"
#include "report/export_report.h"
#include "report/page/page.h"

namespace heapreel::cli {
namespace {

class Report final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("report", "Write a page on which to explore a recording, offline",
                   "heapreel report run.reel -o report.html --path Config.INSTANCE.timeout");
    usage.operand("REC", path_, kRecordingHelp);
    usage.option("-o,--output", "FILE", output_, "The HTML file to write (default: report.html)");
    usage.option("--path", "PATH", options_.paths, "Also show this value's history. Repeatable");
    usage.flag("--no-leaks", options_.skip_leaks, "Leave out leak suspects and growth by class, which take longest");
    usage.flag("--force", force_, "Replace FILE if it exists");
  }

  ExitStatus run(report::Style style) override {
    if (options_.paths.size() > report::kMaxPagePaths) {
      throw Error(fmt::format("a report holds at most {} paths", report::kMaxPagePaths));
    }
    const std::string output = output_.value_or("report.html");
    const auto timeline = std::make_shared<analysis::Timeline>(path_);
    exports::OutputFile file(output, force_);
    report::write_page(file, *analysis::open_state(timeline, "last", {report::terminal_progress()}), options_);
    file.commit();
    if (style == report::Style::kJson) report::print_exported_json(output, "html");
    return kExitOk;
  }

 private:
  std::string path_;
  std::optional<std::string> output_;
  report::PageOptions options_;
  bool force_ = false;
};

}  // namespace

std::unique_ptr<Command> report_command() {
  return std::make_unique<Report>();
}

}  // namespace heapreel::cli
