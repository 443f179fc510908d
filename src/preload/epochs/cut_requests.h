#pragma once

#include "preload/epochs/out_of_memory.h"
#include "preload/epochs/scheduler.h"

namespace heapreel::preload {

// Which of the program's threads a mark is for, if any, and why.
struct MarkOrigin {
  pid_t thread_id = 0;
  jobject subject = nullptr;  // As in format::Requester.
  bool bounds_test = false;
};

// The cuts that something asks for: commands, marks, and the ways in which a JVM ends. Each runs on the thread that
// asks. Nothing here throws: a failure ends the recording.
class CutRequests {
 public:
  using Wait = EpochSaver::Wait;
  using Ending = format::Ending::Kind;

  CutRequests(RecordingState& state, Watches& watches, EpochSaver& saver, EpochClock& clock, Cutter& cutter,
              SafepointQueue& queue, Scheduler& scheduler, const TracerSlot& tracer)
      : state_(state),
        watches_(watches),
        saver_(saver),
        clock_(clock),
        cutter_(cutter),
        queue_(queue),
        scheduler_(scheduler),
        tracer_(tracer) {}

  // On any attached thread. Each returns once its state is fixed. With Wait::kUntilDone it also waits for the disk, and
  // gives the epoch unless that state was lost or never cut.
  std::optional<uint64_t> start(JNIEnv* env, Wait wait);
  std::optional<uint64_t> stop(Wait wait);
  std::optional<uint64_t> mark(const std::string& name, Wait wait, const MarkOrigin& origin = {});
  // On the thread that has run the initialiser of this class during a test.
  void note_class_initialised(JNIEnv* env, jobject mirror);
  // So that the next mark has nothing to wait for.
  void await_last_state();
  // Cuts nothing.
  void in_safepoint(JNIEnv* env, FunctionRef<void()> action);

  // On the thread whose allocation failed, before the error is thrown.
  void note_out_of_memory(JNIEnv* env);
  // The main thread ends with an uncaught exception.
  void note_main_failed();

  // Each cuts the last state and waits until it is on disk. The first is for the VM's shutdown. The second is for a
  // thread that the VM does not know, and never returns if a dying thread holds one of our locks.
  void finish();
  void finish_outside_safepoint(Ending ending);

  // These are safe in a signal handler.
  bool is_waiting_for_child() const { return saver_.is_waiting_for_child(); }
  const OutOfMemoryWatch& out_of_memory() const { return out_of_memory_; }

 private:
  void cut_with_roots(format::Cause cause, const std::string* mark, const MarkOrigin& origin = {});
  void cut_without_roots(JNIEnv* env, format::Cause cause, const std::string* mark, const MarkOrigin& origin);
  std::optional<uint64_t> await_requested_state(Wait wait);
  void end_with(Ending ending, FunctionRef<void()> cut_last_state);

  RecordingState& state_;
  Watches& watches_;
  EpochSaver& saver_;
  EpochClock& clock_;
  Cutter& cutter_;
  SafepointQueue& queue_;
  Scheduler& scheduler_;
  const TracerSlot& tracer_;
  OutOfMemoryWatch out_of_memory_;
};

}  // namespace heapreel::preload
