#include "base/number_text.h"
#include "cli/core_options.h"
#include "report/bytes_report.h"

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
    report::print_bytes(analysis::read_raw_bytes(state_, address, length, core_.open_options()), style);
    return kExitOk;
  }

 private:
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
