#pragma once

#include <map>

#include "analysis/objects/threads.h"
#include "analysis/writes/logged_write.h"

namespace heapreel::dap {

// Gives a thread the same id in every state and at every store. A store names its thread by the kernel's id, which a
// virtual thread only borrows, and by its name.
class ThreadIds {
 public:
  uint64_t of(const analysis::State& state, const analysis::ThreadView& thread);
  // `is_on_carrier` says that its kernel thread is known to run virtual threads.
  uint64_t of(const analysis::LoggedWrite& writer, bool is_on_carrier);
  uint64_t fresh() { return ++last_; }

 private:
  struct Named {
    uint64_t id = 0;
    bool is_in_a_state = false;
  };

  uint64_t of_kernel_thread(uint32_t thread_id);

  uint64_t last_ = 0;
  std::map<uint32_t, uint64_t> by_kernel_id_;
  std::map<int64_t, uint64_t> by_java_id_;
  std::map<std::string, Named> virtual_by_name_;  // The last that was met of each name.
};

}  // namespace heapreel::dap
