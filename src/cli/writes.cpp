#include "analysis/state/state_operand.h"
#include "analysis/writes/write_query.h"
#include "cli/command.h"
#include "report/writes_report.h"

namespace heapreel::cli {
namespace {

constexpr uint64_t kDefaultTop = 20;

// "A..B", or one value for both ends.
std::pair<std::string, std::string> split_range(const std::string& text) {
  const size_t dots = text.find("..");
  return dots == std::string::npos ? std::pair(text, text) : std::pair(text.substr(0, dots), text.substr(dots + 2));
}

class Writes final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("writes", "List the first store to each page in each epoch, and the traced stores",
                   "heapreel writes run.reel --epoch 3..7 --thread main --top 10");
    usage.operand("REC", path_, kRecordingHelp);
    usage.option("--epoch", "TIME[..TIME]", epochs_, "Only this epoch, or this range; as in 12, 3..7 or mark:done");
    usage.option("--thread", "NAME", thread_, "Only the thread with this name or kernel id");
    usage.option("--address", "ADDR[..END]", addresses_, "Only stores that cover this address, or touch this range");
    usage.option("--class", "CLASS", class_, "Only stores to this class's instances and static fields");
    usage.flag("--traced", traced_, "Only traced stores");
    usage.flag("--collector", collector_, "The collector's writes instead of the program's");
    usage.option("--top", top_, kDefaultTop, "Count by site, and show the N busiest (20)");
    usage.option("--frames", frames_, "Frames to show of each stack; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    const auto timeline = std::make_shared<analysis::Timeline>(path_);
    const analysis::WriteQuery query = parse_query(timeline->recording());
    if (top_) {
      report::print_sites(busiest_sites(timeline, query, *top_, &report::site_text, report::terminal_progress()),
                          style);
    } else {
      report::WritesPrinter printer(style, frames_);
      for_each_write(timeline, query, [&](const analysis::LoggedWrite& write) { printer.add(write); });
      printer.finish();
    }
    return kExitOk;
  }

 private:
  std::optional<AddressRange> address_range() const {
    if (!addresses_) return std::nullopt;
    const auto [from, to] = split_range(*addresses_);
    const Address begin(parse_number(from, "address"));
    return AddressRange{begin, from == to ? begin + 1 : Address(parse_number(to, "address"))};
  }

  analysis::WriteQuery parse_query(const format::Recording& recording) const {
    const auto [from, to] = split_range(epochs_.value_or("first..last"));
    const uint64_t first = analysis::resolve_time(recording, from.empty() ? "first" : from);
    const uint64_t last = analysis::resolve_time(recording, to);
    if (collector_ && traced_) throw Error("the collector's writes are never traced: give --collector or --traced");
    if (first > last) throw Error("--epoch " + epochs_.value_or("") + " ends before it begins");
    return {.first_epoch = first,
            .last_epoch = last,
            .thread = thread_,
            .addresses = address_range(),
            .class_name = class_,
            .collector = collector_,
            .only_traced = traced_};
  }

  std::string path_;
  std::optional<std::string> epochs_;
  std::optional<std::string> thread_;
  std::optional<std::string> addresses_;
  std::optional<std::string> class_;
  bool collector_ = false;
  bool traced_ = false;
  std::optional<uint64_t> top_;
  uint64_t frames_ = 4;
};

}  // namespace

std::unique_ptr<Command> writes_command() {
  return std::make_unique<Writes>();
}

}  // namespace heapreel::cli
