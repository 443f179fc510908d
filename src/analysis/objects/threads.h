#pragma once

#include "analysis/objects/locals.h"
#include "analysis/objects/thread_locals.h"
#include "analysis/objects/thrown.h"

namespace heapreel::analysis {

struct HeldObject {
  int32_t slot = -1;  // The local variable's number, or -1.
  ValueView value;    // Without an address if it is scalar replaced.
  bool conservative = false;
  bool scalar_replaced = false;
};

struct ThreadView {
  std::string name;
  Address object;
  uint32_t thread_id = 0;  // The kernel's; 0 for a virtual thread that is not mounted.
  bool is_virtual = false;
  std::string carrier;
  format::StackStatus stack_status{};
  std::vector<StackFrame> frames;                        // Innermost first.
  std::vector<std::vector<HeldObject>> frame_objects;    // One list for each frame.
  std::vector<std::vector<LocalVariable>> frame_locals;  // The same.
  std::vector<HeldObject> other_objects;                 // Held by the thread, but by no known frame.
  std::string missing;                                   // What its stack lacks, if anything.
  bool marked = false;                                   // It cut the state's mark.
  std::vector<ThrownException> exceptions;  // At the marks "throw" and "uncaught": the exception, and then its causes.
};

struct ThreadDump {
  std::vector<ThreadView> threads;
  bool exact_roots = false;  // As in State::has_exact_roots().
};

// Finding the virtual threads that are not mounted takes a search of the heap, in a program that has made any.
enum class Unmounted : uint8_t { kListed, kLeftOut };

ThreadDump threads_of(const State& state, Unmounted unmounted = Unmounted::kListed);

}  // namespace heapreel::analysis
