#include "preload/epochs/cut_requests.h"

#include "base/clock.h"
#include "preload/pages/complain.h"
#include "preload/pages/raw_syscall.h"
#include "preload/rewriting/handles.h"

namespace heapreel::preload {
namespace {

using format::Cause;

constexpr const char* kOutOfMemoryMark = "oom";

// Listing roots can make the VM allocate, and so run out of memory on a thread that is in the middle of a cut.
thread_local bool is_listing_roots = false;

// Inside a safepoint.
format::Requester requester_of(const MarkOrigin& origin) {
  return {static_cast<uint32_t>(origin.thread_id), address_in(origin.subject), origin.bounds_test};
}

}  // namespace

std::optional<uint64_t> CutRequests::await_requested_state(Wait wait) {
  std::optional<uint64_t> epoch;
  if (wait == Wait::kNo) return epoch;
  state_.attempt([&] {
    saver_.await_child();
    epoch = saver_.take_requested_epoch(saver_.lock());
  });
  state_.ending().flush();
  return epoch;
}

std::optional<uint64_t> CutRequests::start(JNIEnv* env, Wait wait) {
  const std::lock_guard request(queue_.turn);
  state_.attempt([&] {
    const uint64_t asked = now_ns();
    queue_.safepoint->run(env, [&] { state_.attempt([&] { cutter_.cut({Cause::kStart, asked}, Wait::kUntilDone); }); });
    scheduler_.protect_untouched();
  });
  // So that a run that is killed at once does not look as if it never started.
  state_.ending().flush();
  return await_requested_state(wait);
}

std::optional<uint64_t> CutRequests::stop(Wait wait) {
  const std::lock_guard request(queue_.turn);
  cut_with_roots(Cause::kStop, nullptr);
  return await_requested_state(wait);
}

void CutRequests::cut_with_roots(Cause cause, const std::string* mark, const MarkOrigin& origin) {
  // Wait for the last child out here, where only this thread waits.
  queue_.request_is_waiting = true;
  state_.attempt([&] {
    saver_.await_child();
    const uint64_t asked = now_ns();
    is_listing_roots = true;
    queue_.safepoint->run_with_roots([&](std::optional<format::Bytes> roots) {
      state_.attempt([&] { cutter_.cut({cause, asked, mark, requester_of(origin), roots}, Wait::kUntilDone); });
    });
  });
  is_listing_roots = false;
  queue_.request_is_waiting = false;
}

void CutRequests::cut_without_roots(JNIEnv* env, Cause cause, const std::string* mark, const MarkOrigin& origin) {
  const std::lock_guard request(queue_.turn);
  state_.attempt([&] {
    saver_.await_child();
    const uint64_t asked = now_ns();
    queue_.safepoint->run(env, [&] {
      state_.attempt([&] { cutter_.cut({cause, asked, mark, requester_of(origin)}, Wait::kUntilDone); });
    });
    scheduler_.protect_untouched();
  });
}

void CutRequests::note_class_initialised(JNIEnv* env, jobject mirror) {
  cut_without_roots(env, Cause::kClassInit, nullptr, {own_thread_id(), mirror});
}

std::optional<uint64_t> CutRequests::mark(const std::string& name, Wait wait, const MarkOrigin& origin) {
  const std::lock_guard request(queue_.turn);
  if (!state_.is_recording()) return std::nullopt;
  state_.attempt([&] {
    cut_with_roots(Cause::kMark, &name, origin);
    // On its way out of the safepoint the VM may have written to object headers.
    scheduler_.protect_untouched();
  });
  return await_requested_state(wait);
}

void CutRequests::await_last_state() {
  state_.attempt([&] { saver_.await_child(); });
}

void CutRequests::in_safepoint(JNIEnv* env, FunctionRef<void()> action) {
  const std::lock_guard request(queue_.turn);
  state_.attempt([&] { queue_.safepoint->run(env, [&] { state_.attempt(action); }); });
}

void CutRequests::note_out_of_memory(JNIEnv* env) {
  if (!state_.is_recording() || is_listing_roots || !out_of_memory_.note_error(now_ns())) return;
  // For exact roots the VM would put scalar-replaced objects in the heap, which has no room for them.
  const std::string mark = kOutOfMemoryMark;
  cut_without_roots(env, Cause::kOutOfMemory, &mark, {own_thread_id()});
}

void CutRequests::note_main_failed() {
  const uint64_t now = now_ns();
  if (out_of_memory_.note_main_failed(now)) clock_.hold_until(now + OutOfMemoryWatch::kDyingNs);
}

void CutRequests::end_with(Ending ending, FunctionRef<void()> cut_last_state) {
  const bool was_recording = state_.is_recording();
  if (was_recording) state_.ending().write(ending);
  try {
    saver_.await_child();
    // What filled the heap is garbage once the error has unwound main, so the error's state stays the last.
    const bool has_last_state =
        ending == Ending::kOutOfMemory && saver_.last_cause(saver_.lock()) == Cause::kOutOfMemory;
    if (was_recording && !has_last_state) state_.attempt(cut_last_state);
    saver_.await_child();
  } catch (const Error& error) {
    if (was_recording && state_.ending().failure().empty()) {
      state_.ending().write(Ending::kFailed, error.what());
      complain({"recording stopped: ", error.what()});
    }
  }
  state_.ending().flush();
  // Near names take memory, which a JVM that has crashed cannot be asked for.
  if (Tracer* const tracer = tracer_; was_recording && tracer != nullptr && ending == Ending::kExit)
    tracer->complain_of_unmatched();
  const Gate::Closed closed(state_.gate());
  state_.end(closed, "");
  if (was_recording && watches_.watcher() != nullptr) watches_.watcher()->complain_of_unresolved(closed);
}

void CutRequests::finish() {
  const std::lock_guard request(queue_.turn);
  queue_.request_is_waiting = true;
  end_with(out_of_memory_.is_dying(now_ns()) ? Ending::kOutOfMemory : Ending::kExit,
           [&] { cut_with_roots(Cause::kExit, nullptr); });
}

void CutRequests::finish_outside_safepoint(Ending ending) {
  queue_.request_is_waiting = true;
  end_with(ending, [&] {
    const std::string mark = kOutOfMemoryMark;
    Cut request{.cause = ending == Ending::kCrash ? Cause::kCrash : Cause::kExit,
                .pause_start_ns = now_ns(),
                .outside_safepoint = true};
    if (ending == Ending::kOutOfMemory) {
      request.cause = Cause::kOutOfMemory;
      request.mark = &mark;
    }
    cutter_.cut(request, Wait::kUntilDone);
  });
}

}  // namespace heapreel::preload
