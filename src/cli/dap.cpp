#include <unistd.h>

#include <array>
#include <cstring>

#include "cli/command.h"
#include "dap/server.h"

namespace heapreel::cli {
namespace {

class Dap final : public Command {
 public:
  void declare(Usage& usage) override {
    usage.describe("dap", "Let an editor debug a recording, over the Debug Adapter Protocol on stdin and stdout",
                   "heapreel dap    # as the command of an editor's debug adapter");
  }

  ExitStatus run(report::Style) override {
    if (isatty(STDIN_FILENO) != 0) throw Error("an editor runs this command: see docs/reference/debugger.md");
    dap::Server server([](std::string_view bytes) {
      std::fwrite(bytes.data(), 1, bytes.size(), stdout);
      std::fflush(stdout);
    });
    std::array<char, 1 << 16> buffer{};
    while (!server.is_disconnected()) {
      const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
      if (count == 0) break;
      if (count < 0 && errno != EINTR) throw Error(std::string("cannot read a request: ") + std::strerror(errno));
      if (count > 0) server.receive({buffer.data(), static_cast<size_t>(count)});
    }
    return kExitOk;
  }
};

}  // namespace

std::unique_ptr<Command> dap_command() {
  return std::make_unique<Dap>();
}

}  // namespace heapreel::cli
