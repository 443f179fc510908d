#include "analysis/state/core_state.h"
#include "analysis/state/state_operand.h"
#include "cli/core_options.h"
#include "memory/epoch_memory.h"
#include "report/recording_report.h"

namespace heapreel::cli {
namespace {

constexpr uint64_t kMaxLength = 256 << 20;

class Read final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("read", "Print raw bytes of the heap at a state",
                   "heapreel read run.reel@mark:loaded 0xf0000010 64");
    usage.operand("STATE", state_, "A recording and a time, as in run.reel@12, or a core");
    usage.operand("ADDR", address_, "Where to start");
    usage.operand("LEN", length_, "How many bytes, up to 256 MiB");
    core_.declare(usage);
  }

  ExitStatus run(report::Style style) override {
    const Address address(parse_number(address_, "address"));
    const uint64_t length = parse_number(length_, "length");
    if (length > kMaxLength) throw Error("cannot read more than 256 MiB at a time");
    if (analysis::names_core(state_)) {
      const auto core = analysis::open_core(state_, core_.open_options());
      print(*core, address, length, style, [&](Address missing) {
        const auto* extent = core->extent_at(missing);
        return extent != nullptr ? core->describe_missing(*extent) : "the core has no mapping there";
      });
      return kExitOk;
    }
    const auto operand = analysis::StateOperand::split(state_);
    const format::Recording recording(operand.path);
    memory::PageStore pages(recording);
    const memory::EpochMemory heap(pages, analysis::resolve_time(recording, operand.time));
    print(heap, address, length, style, [](Address) { return "they were not in the used part of the heap"; });
    return kExitOk;
  }

 private:
  void print(const memory::Memory& memory, Address address, uint64_t length, report::Style style,
             FunctionRef<std::string(Address)> why_missing) const {
    std::string bytes(length, '\0');
    for (uint64_t done = 0; done < length;) {
      const Address next = address + done;
      const uint64_t part = std::min(length - done, kPageSize - next.page_offset());
      if (!memory.read(next, bytes.data() + done, part)) {
        throw Error("the bytes at " + to_string(next) + " are missing from " + state_ + ": " + why_missing(next));
      }
      done += part;
    }
    report::print_bytes(address, bytes, style);
  }

  std::string state_;
  std::string address_;
  std::string length_;
  CoreOptions core_;
};

}  // namespace

std::unique_ptr<Command> read_command() {
  return std::make_unique<Read>();
}

}  // namespace heapreel::cli
