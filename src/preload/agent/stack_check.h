#pragma once

#include "preload/agent/witness.h"

namespace heapreel::preload {

// Such a VM warns, on the program's stdout, of a class that came from no file.
bool archives_classes(const hotspot::VmStructs& vm);

// Walks the witness's own stack from within the probe class. There may be only one of these in a process.
class StackCheck {
 public:
  explicit StackCheck(const Witness& witness);
  StackCheck(const StackCheck&) = delete;
  StackCheck& operator=(const StackCheck&) = delete;
  ~StackCheck();

  // With the frames in whichever form the VM runs them at first.
  Verdict first_frames();
  // Runs the probe until it is compiled, which takes some milliseconds.
  Verdict compiled_frames();

 private:
  static void JNICALL look(JNIEnv* env, jclass probe);
  // False if it could not be run. The stack is walked on the last call.
  bool run(int calls);
  void walk();
  bool is_at(const hotspot::JavaFrame& frame, std::string_view method, int32_t line) const;
  bool holds_what_it_ran(const hotspot::JavaFrame& outer, const hotspot::JavaFrame& inner) const;

  const Witness& witness_;
  jclass class_ = nullptr;
  jmethodID outer_ = nullptr;
  jobject instance_ = nullptr;
  bool should_walk_ = false;
  bool holds_ = false;
  bool was_compiled_ = false;
};

}  // namespace heapreel::preload
