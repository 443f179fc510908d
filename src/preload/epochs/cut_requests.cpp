// The cuts that something asks for: commands, marks, and the ways in which a JVM ends.

#include "base/clock.h"
#include "preload/epochs/recorder.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using format::Cause;

constexpr const char* kOutOfMemoryMark = "oom";

// Listing roots can make the VM allocate, and so run out of memory on a thread that is in the middle of a cut.
thread_local bool is_listing_roots = false;

}  // namespace

std::optional<uint64_t> Recorder::await_requested_state(Wait wait) {
  std::optional<uint64_t> epoch;
  if (wait == Wait::kNo) return epoch;
  attempt([&] {
    const std::lock_guard lock(child_mutex_);
    collect_child(Wait::kUntilDone);
    epoch = std::exchange(requested_epoch_, std::nullopt);
  });
  return epoch;
}

std::optional<uint64_t> Recorder::start(JNIEnv* env, Wait wait) {
  const std::lock_guard request(request_mutex_);
  attempt([&] {
    const uint64_t asked = now_ns();
    safepoint_->run(env, [&] { attempt([&] { cut({Cause::kStart, asked}, Wait::kUntilDone); }); });
    protect_untouched();
  });
  return await_requested_state(wait);
}

std::optional<uint64_t> Recorder::stop(Wait wait) {
  const std::lock_guard request(request_mutex_);
  attempt([&] { cut_with_roots(Cause::kStop, nullptr); });
  return await_requested_state(wait);
}

void Recorder::cut_with_roots(Cause cause, const std::string* mark) {
  // Wait for the last child out here, where only this thread waits.
  request_is_waiting_ = true;
  {
    const std::lock_guard lock(child_mutex_);
    collect_child(Wait::kUntilDone);
  }
  const uint64_t asked = now_ns();
  is_listing_roots = true;
  safepoint_->run_with_roots([&](format::Bytes roots) {
    attempt([&] { cut({cause, asked, mark, roots}, Wait::kUntilDone); });
  });
  is_listing_roots = false;
  request_is_waiting_ = false;
}

std::optional<uint64_t> Recorder::mark(const std::string& name, Wait wait) {
  const std::lock_guard request(request_mutex_);
  if (!is_recording()) return std::nullopt;
  attempt([&] {
    cut_with_roots(Cause::kMark, &name);
    // On its way out of the safepoint the VM may have written to object headers.
    protect_untouched();
  });
  return await_requested_state(wait);
}

void Recorder::note_out_of_memory(JNIEnv* env) {
  if (!is_recording() || is_listing_roots || !out_of_memory_.note_error(now_ns())) return;
  const std::lock_guard request(request_mutex_);
  attempt([&] {
    {
      const std::lock_guard lock(child_mutex_);
      collect_child(Wait::kUntilDone);
    }
    // For exact roots the VM would put scalar-replaced objects in the heap, which has no room for them.
    const std::string mark = kOutOfMemoryMark;
    const uint64_t asked = now_ns();
    safepoint_->run(env, [&] { attempt([&] { cut({Cause::kOutOfMemory, asked, &mark}, Wait::kUntilDone); }); });
    protect_untouched();
  });
}

void Recorder::note_main_failed() {
  const uint64_t now = now_ns();
  if (out_of_memory_.note_main_failed(now)) clock_.hold_until(now + OutOfMemoryWatch::kDyingNs);
}

void Recorder::end_with(Ending ending, FunctionRef<void()> cut_last_state) {
  const bool was_recording = is_recording();
  if (was_recording) ending_.write(ending);
  try {
    std::unique_lock lock(child_mutex_);
    collect_child(Wait::kUntilDone);
    // What filled the heap is garbage once the error has unwound main, so the error's state stays the last.
    const bool has_last_state = ending == Ending::kOutOfMemory && last_cause_ == Cause::kOutOfMemory;
    lock.unlock();
    if (was_recording && !has_last_state) attempt(cut_last_state);
    lock.lock();
    collect_child(Wait::kUntilDone);
  } catch (const Error& error) {
    if (was_recording && failure().empty()) {
      ending_.write(Ending::kFailed, error.what());
      complain({"recording stopped: ", error.what()});
    }
  }
  const Gate::Closed closed(faults_.gate());
  faults_.stop("");
  if (was_recording && watcher_) watcher_->complain_of_unresolved();
}

void Recorder::finish() {
  const std::lock_guard request(request_mutex_);
  request_is_waiting_ = true;
  end_with(out_of_memory_.is_dying(now_ns()) ? Ending::kOutOfMemory : Ending::kExit,
           [&] { cut_with_roots(Cause::kExit, nullptr); });
}

void Recorder::finish_outside_safepoint(Ending ending) {
  request_is_waiting_ = true;
  end_with(ending, [&] {
    const std::string mark = kOutOfMemoryMark;
    Cut request{.cause = ending == Ending::kCrash ? Cause::kCrash : Cause::kExit,
                .pause_start_ns = now_ns(),
                .outside_safepoint = true};
    if (ending == Ending::kOutOfMemory) {
      request.cause = Cause::kOutOfMemory;
      request.mark = &mark;
    }
    cut(request, Wait::kUntilDone);
  });
}

}  // namespace heapreel::preload
