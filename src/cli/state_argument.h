#pragma once

#include "cli/core_options.h"

namespace heapreel::cli {

inline constexpr const char* kPathHelp = "A static field or an address, then fields and indexes: Cache.TABLE[3].next";

// A command's STATE operand.
class StateArgument {
 public:
  void declare(Usage& usage) {
    usage.operand("STATE", text_, "A recording and a time, as in run.reel@mark:NAME, or a JVM's core");
    core_.declare(usage);
  }
  // For a command that reads all epochs.
  void declare_recording(Usage& usage) {
    usage.operand("REC", text_, "A recording. With a time, as in run.reel@12, addresses are those of that state");
    reads_all_epochs_ = true;
  }

  // Shows progress on a terminal for as long as the state lives.
  std::unique_ptr<analysis::State> open() const;

 private:
  std::string text_;
  CoreOptions core_;
  bool reads_all_epochs_ = false;
};

}  // namespace heapreel::cli
