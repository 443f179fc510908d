#pragma once

#include "dap/thread_list.h"
#include "dap/variables.h"

namespace heapreel::dap {

// A frame of a thread of the current stop. Its depth may be past the last, for a note in place of missing frames.
struct FramePlace {
  const ShownThread* thread = nullptr;
  size_t depth = 0;

  const analysis::StackFrame* frame() const {
    return depth < thread->view.frames.size() ? &thread->view.frames[depth] : nullptr;
  }
  std::span<const analysis::LocalVariable> locals() const {
    return depth < thread->view.frame_locals.size() ? thread->view.frame_locals[depth]
                                                    : std::span<const analysis::LocalVariable>();
  }
  // Null unless just one loaded class has the name of the frame's.
  const hotspot::ClassTable::Entry* type_in(const State& state) const;
};

// As the protocol's Scopes. At a store, each one's name says what time it is of.
Json scopes_of(const Stop& stop, const FramePlace& place, Variables& variables);

Variable variable_of(const analysis::LocalVariable& local);
// For a value of a store's instant. What it refers to can only be shown as the state has it.
Variable variable_at_store(const State& state, std::string name, const ValueView& view);

}  // namespace heapreel::dap
