#pragma once

#include <thread>

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {

inline const Words kFewDescriptors = {"sh", "-c", R"(ulimit -n 256 && exec "$@")", "sh"};

// A recording on a machine with the troubles of programs/native/mishaps.cpp.
struct Mishaps {
  Words troubled(const Words& command) const {
    return Words{"env", "-C", scratch.path(), "LD_PRELOAD=" HEAPREEL_BUILD_DIR "/tests/libtest_mishaps.so"} + command;
  }

  Process start(const Words& options, const Words& prefix = {}, const std::string& program = "Puppet") const {
    return Process(prefix +
                   troubled(default_jvm().record(reel, options + Words{"--self-check"}, {"-Xmx64m", program})));
  }

  void begin(const std::string& trouble) const { write_file(scratch / trouble, ""); }
  void end(const std::string& trouble) const { std::filesystem::remove(scratch / trouble); }

  void await_file(const std::string& name) const {
    while (!std::filesystem::exists(scratch / name)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  void await_epochs(int count) const {
    while (ask({"info", reel})["epochs"] < count) {
    }
  }

  void check_complete(int least_epochs) const {
    const Json info = ask({"info", reel});
    CHECK(info["ended"] == "exit");
    CHECK(info["complete"] == true);
    CHECK(info["epochs"] >= least_epochs);
    CHECK(ask({"verify", reel})["ok"] == true);
  }

  Scratch scratch;
  std::string reel = scratch / "run.reel";
};

}  // namespace heapreel::test
