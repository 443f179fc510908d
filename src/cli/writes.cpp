#include "analysis/objects/names.h"
#include "analysis/state/state_operand.h"
#include "analysis/writes/write_targets.h"
#include "cli/command.h"
#include "report/writes_report.h"

namespace heapreel::cli {
namespace {

using analysis::LoggedWrite;

constexpr uint64_t kDefaultTop = 20;

// "A..B", or one value for both ends.
std::pair<std::string, std::string> split_range(const std::string& text) {
  const size_t dots = text.find("..");
  return dots == std::string::npos ? std::pair(text, text) : std::pair(text.substr(0, dots), text.substr(dots + 2));
}

class Writes final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("writes", "List the first store to each page in each epoch",
                   "heapreel writes run.reel --epoch 3..7 --thread main --top 10");
    usage.operand("REC", path_, kRecordingHelp);
    usage.option("--epoch", "TIME[..TIME]", epochs_, "Only this epoch, or this range; as in 12, 3..7 or mark:done");
    usage.option("--thread", "NAME", thread_, "Only the thread with this name or kernel id");
    usage.option("--address", "ADDR[..END]", addresses_, "Only stores that cover this address, or touch this range");
    usage.option("--class", "CLASS", class_, "Only stores to this class's instances and static fields");
    usage.flag("--collector", collector_, "The collector's writes instead of the program's");
    usage.option("--top", top_, kDefaultTop, "Count by site, and show the N busiest (20)");
    usage.option("--frames", frames_, "Frames to show of each stack; JSON has them all");
  }

  ExitStatus run(report::Style style) override {
    const auto timeline = std::make_shared<analysis::Timeline>(path_);
    if (top_) {
      report::TopSitesPrinter printer;
      select(timeline, report::terminal_progress(), [&](const LoggedWrite& write) { printer.add(write); });
      printer.finish(style, *top_);
    } else {
      report::WritesPrinter printer(style, frames_);
      select(
          timeline, [](auto...) {}, [&](const LoggedWrite& write) { printer.add(write); });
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

  bool is_wanted_thread(std::string_view name, uint32_t id) const {
    return !thread_ || *thread_ == name || *thread_ == std::to_string(id);
  }

  // The class may have been unloaded by the last epoch.
  std::string full_class_name(analysis::Timeline& timeline, uint64_t first, uint64_t last) const {
    uint64_t epoch = last;
    while (epoch > first && analysis::classes_named(*timeline.classes(epoch), *class_).empty()) --epoch;
    const bool loaded = !analysis::classes_named(*timeline.classes(epoch), *class_).empty();
    return analysis::require_classes(*timeline.classes(loaded ? epoch : last), *class_).front()->info->name;
  }

  void select(const std::shared_ptr<analysis::Timeline>& timeline, const analysis::Progress& progress,
              FunctionRef<void(const LoggedWrite&)> take) const {
    const format::Recording& recording = timeline->recording();
    const auto [from, to] = split_range(epochs_.value_or("first..last"));
    const uint64_t first = analysis::resolve_time(recording, from.empty() ? "first" : from);
    const uint64_t last = analysis::resolve_time(recording, to);
    if (first > last) throw Error("--epoch " + *epochs_ + " ends before it begins");
    const std::optional<AddressRange> addresses = address_range();

    const auto is_wanted = [&](const format::Write& write) {
      return is_wanted_thread(write.thread_name, write.thread_id);
    };
    const std::string class_name = class_ ? full_class_name(*timeline, first, last) : "";
    analysis::WriteTargets targets(timeline);
    const auto take_if_wanted = [&](LoggedWrite write) {
      const AddressRange stored{write.address, write.address + std::max<uint64_t>(write.store.width, 1)};
      const bool covers = !addresses || addresses->overlaps(write.window.value_or(stored));
      if (!covers || !is_wanted_thread(write.thread, write.thread_id)) return;
      if (class_ || !top_) targets.identify(write);
      if (!class_ || (write.target && write.target->class_name == class_name)) take(write);
    };
    analysis::WriteLog log(recording);
    for (uint64_t epoch = first; epoch <= last; ++epoch) {
      progress("reading the log", epoch - first, last - first + 1);
      collector_ ? log.for_each_of_collector(epoch, take_if_wanted) : log.for_each(epoch, is_wanted, take_if_wanted);
    }
  }

  std::string path_;
  std::optional<std::string> epochs_;
  std::optional<std::string> thread_;
  std::optional<std::string> addresses_;
  std::optional<std::string> class_;
  bool collector_ = false;
  std::optional<uint64_t> top_;
  uint64_t frames_ = 4;
};

}  // namespace

std::unique_ptr<Command> writes_command() {
  return std::make_unique<Writes>();
}

}  // namespace heapreel::cli
