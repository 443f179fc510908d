#pragma once

#include "dap/stop.h"
#include "dap/thread_ids.h"

namespace heapreel::dap {

struct ShownThread {
  enum class Stack : uint8_t {
    kOfState,
    kOfStore,  // It has no locals.
    kUnwound,  // The trace that an uncaught exception stored. Nor has that.
  };

  uint64_t id = 0;
  Stack stack{};
  analysis::ThreadView view;
};

// The threads at one stop after another. A thread keeps its id.
class ThreadList {
 public:
  // `preferred` is the thread to stay with, unless another one stored or marked.
  void show(const Stop& stop, uint64_t preferred);

  // There is always one, as a client needs it to step.
  const std::vector<ShownThread>& all() const { return threads_; }
  const ShownThread& focus() const { return threads_[focus_]; }
  // Throws Error.
  const ShownThread& at(uint64_t id) const;

 private:
  size_t add_writer(const analysis::LoggedWrite& writer);
  size_t choose_focus(uint64_t preferred) const;

  ThreadIds ids_;
  std::shared_ptr<const State> state_;
  std::vector<ShownThread> of_state_;
  std::vector<ShownThread> threads_;
  size_t focus_ = 0;
};

}  // namespace heapreel::dap
