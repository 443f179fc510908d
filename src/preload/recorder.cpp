#include "preload/recorder.h"

#include "format/hash.h"
#include "format/used_pages.h"
#include "memory/live_memory.h"
#include "preload/complain.h"
#include "preload/output_directory.h"
#include "snapshot/clock.h"

namespace heapreel::preload {
namespace {

using format::Cause;
using snapshot::now_ns;
using Outcome = snapshot::Snapshotter::Outcome;

// Logs take address space up front, and memory only as they fill.
constexpr uint64_t kUsualLogSize = 64 << 20;
constexpr uint64_t kChildPollNs = 5'000'000;
// Lets a burst of the collector's writes finish, rather than protect pages under it.
constexpr uint64_t kReprotectionDelayNs = 5'000'000;

format::Run describe_run(const hotspot::Vm& vm, const format::RecorderOptions& options, const std::string& jdk) {
  return {.recorder_version = HEAPREEL_VERSION,
          .start_unix_ns = now_ns(CLOCK_REALTIME),
          .jdk = jdk,
          .collector = vm.heap.collector(),
          .heap = vm.heap.reserved(),
          .interval_ns = static_cast<uint64_t>(options.interval.count()),
          .exact = options.exact,
          .self_check = options.self_check,
          .at_gc = options.at_gc};
}

[[noreturn]] void fail_to_protect() {
  throw Error(std::string("cannot protect the heap: ") + std::strerror(errno));
}

}  // namespace

Recorder::Recorder(const hotspot::Vm& vm, jvmtiEnv* jvmti, const format::RecorderOptions& options,
                   const std::string& jdk)
    : vm_(vm),
      options_(options),
      start_ns_(now_ns()),
      safepoint_(jvmti, vm, objects_),
      writes_(options.exact ? 4 * kUsualLogSize + vm.heap.reserved().size() / 2 : kUsualLogSize),
      collections_(kUsualLogSize),
      moves_(kUsualLogSize + vm.heap.reserved().size() / 16),
      snapshotter_(vm, create_recording(options, describe_run(vm, options, jdk), vm.layout)) {
  sem_init(&wake_, 0, 0);
  faults_.install();
}

void Recorder::attempt(FunctionRef<void()> work) {
  try {
    if (!faults_.stopped()) work();
  } catch (const std::exception& error) {
    const Gate::Closed closed(faults_.gate());
    faults_.stop(error.what());
  }
}

bool Recorder::collect_child(Wait wait) {
  const Outcome outcome = snapshotter_.collect(wait);
  if (outcome == Outcome::kCommitted) {
    for (RecordLog* log : {&writes_, &collections_, &moves_}) log->drop_committed();
    uncommitted_ = {};
  }
  if (outcome == Outcome::kLost && !lost_mark_notice_.empty()) complain({lost_mark_notice_});
  return outcome != Outcome::kBusy;
}

void Recorder::survey() {
  vm_.heap.spaces(spaces_);
  vm_.heap.gaps(spaces_, gaps_);
  guard_.set_used(spaces_, gaps_);
}

void Recorder::hash_used_pages() {
  self_check_.clear();
  format::for_each_used_run(spaces_, gaps_, [&](AddressRange run) {
    for (Address page = run.begin; page < run.end; page += kPageSize) {
      self_check_.push_back(format::hash_page(memory::as_pointer(page)));
    }
  });
}

// On the VM thread, inside a safepoint. False if the cut was put off.
bool Recorder::cut(const Cut& request, Wait wait) {
  std::unique_lock lock(child_mutex_, std::defer_lock);
  if (wait == Wait::kUntilDone) lock.lock();
  if (!(lock || lock.try_lock()) || !collect_child(wait)) return false;

  // Protect first, then fork: native code in a critical section keeps writing, and must wait at the gate from here on.
  const Gate::Closed closed(faults_.gate());
  if (faults_.stopped()) return false;
  const uint64_t now = now_ns();
  survey();
  if (!guard_.protect_all_used()) fail_to_protect();
  if (options_.self_check) hash_used_pages();
  tracker_.note_state(spaces_);

  faults_.end_epoch(uncommitted_);
  uncommitted_.tracking_ns += std::exchange(tracking_ns_, 0);
  snapshot::Job job{.entry = uncommitted_,
                    .spaces = spaces_,
                    .gaps = gaps_,
                    .used = &guard_.used(),
                    .unchanged = &guard_.unchanged(),
                    .self_check = self_check_,
                    .mark = request.mark,
                    .writes = writes_.hand_over(),
                    .collections = collections_.hand_over(),
                    .moves = moves_.hand_over(),
                    .roots = request.roots.value_or(""),
                    .pause_start_ns = request.pause_start_ns};
  job.entry.cause = request.cause;
  job.entry.time_ns = now - start_ns_;
  if (request.roots) job.entry.flags |= format::IndexEntry::kExactRoots;
  for (const format::Space& space : spaces_) job.entry.used_bytes += space.range.size();
  for (const format::Gap& gap : gaps_) job.entry.used_bytes -= gap.range.size();

  lost_mark_notice_ = request.mark != nullptr         ? "the state at mark '" + *request.mark + "' was lost"
                      : request.cause == Cause::kExit ? "the state at exit was lost"
                                                      : "";
  if (!snapshotter_.fork_child(job) && !lost_mark_notice_.empty()) complain({lost_mark_notice_, ": cannot fork"});
  guard_.begin_epoch();
  request.cause == Cause::kClock ? clock_.note_scheduled_cut(now) : clock_.note_other_cut(now);
  snapshotter_.note_pause_end();
  sem_post(&wake_);
  return true;
}

void Recorder::protect_untouched() {
  const Gate::Closed closed(faults_.gate());
  if (faults_.in_pause()) return;
  faults_.clear_reprotection_request();
  if (!guard_.protect_untouched()) fail_to_protect();
}

void Recorder::start(JNIEnv* env) {
  attempt([&] {
    const std::lock_guard request(request_mutex_);
    const uint64_t asked = now_ns();
    safepoint_.run(env, [&] { attempt([&] { cut({Cause::kStart, asked}, Wait::kUntilDone); }); });
    protect_untouched();
  });
}

void Recorder::cut_with_roots(Cause cause, const std::string* mark) {
  // Wait for the last child out here, where only this thread waits.
  request_is_waiting_ = true;
  {
    const std::lock_guard lock(child_mutex_);
    collect_child(Wait::kUntilDone);
  }
  const uint64_t asked = now_ns();
  safepoint_.run_with_roots([&](format::Bytes roots) {
    attempt([&] { cut({cause, asked, mark, roots}, Wait::kUntilDone); });
    if (cause != Cause::kExit) return;
    // Daemon threads may still collect, and no state may follow this one.
    const Gate::Closed closed(faults_.gate());
    faults_.stop("");
  });
  request_is_waiting_ = false;
}

void Recorder::mark(const std::string& name) {
  const std::lock_guard request(request_mutex_);
  attempt([&] {
    cut_with_roots(Cause::kMark, &name);
    // On its way out of the safepoint the VM may have written to object headers.
    protect_untouched();
  });
}

void Recorder::finish() {
  const std::lock_guard request(request_mutex_);
  bool has_last_state = false;
  attempt([&] {
    cut_with_roots(Cause::kExit, nullptr);
    has_last_state = true;
  });
  try {
    const std::lock_guard lock(child_mutex_);
    collect_child(Wait::kUntilDone);
  } catch (const Error& error) {
    if (has_last_state) complain({"recording stopped: ", error.what()});
  }
}

void Recorder::cut_on_clock(JNIEnv* env) {
  const std::lock_guard request(request_mutex_);
  const uint64_t asked = now_ns();
  if (faults_.stopped() || asked < clock_.deadline()) return;
  safepoint_.run(env, [&] {
    // A collection may have come first, and brought its own cut.
    if (clock_.is_due_after_collection(now_ns())) attempt([&] { cut({Cause::kClock, asked}, Wait::kNo); });
  });
}

void Recorder::sleep_until(uint64_t time_ns) {
  const timespec time = snapshot::to_timespec(time_ns);
  sem_clockwait(&wake_, CLOCK_MONOTONIC, &time);
}

void Recorder::keep_time(JNIEnv* env) {
  uint64_t reprotect_at = EpochClock::kNever;
  while (!faults_.stopped()) {
    attempt([&] {
      std::unique_lock lock(child_mutex_);
      const bool idle = collect_child(Wait::kNo);
      lock.unlock();

      const uint64_t now = now_ns();
      if (now >= reprotect_at) {
        reprotect_at = EpochClock::kNever;
        protect_untouched();
      }
      if (faults_.wants_reprotection()) reprotect_at = std::min(reprotect_at, now + kReprotectionDelayNs);
      if (idle && now >= clock_.deadline()) return cut_on_clock(env);
      sleep_until(std::min(reprotect_at, idle ? clock_.deadline() : now + kChildPollNs));
    });
  }
}

void Recorder::begin_pause() {
  attempt([&] {
    if (options_.at_gc) cut({Cause::kBeforeGc, now_ns()}, Wait::kUntilDone);
    const uint64_t now = now_ns();
    const Gate::Closed closed(faults_.gate());
    vm_.heap.spaces(spaces_before_pause_);
    tracker_.begin_pause(spaces_before_pause_, now - start_ns_);
    faults_.begin_pause(spaces_before_pause_);
    tracking_ns_ += now_ns() - now;
  });
}

format::CollectionKind Recorder::track_collection(uint64_t now) {
  const Gate::Closed closed(faults_.gate());
  faults_.end_pause();
  vm_.heap.spaces(spaces_);
  return tracker_.end_pause(spaces_before_pause_, spaces_, writes_.take_recent(), now - start_ns_);
}

void Recorder::end_pause() {
  attempt([&] {
    if (!faults_.in_pause()) return;
    const uint64_t now = now_ns();
    const bool emptied_eden = track_collection(now) != format::CollectionKind::kOther;
    if (emptied_eden) clock_.note_collection(now);
    const uint64_t tracked = now_ns();
    tracking_ns_ += tracked - now;

    if (options_.at_gc && cut({Cause::kAfterGc, tracked}, Wait::kUntilDone)) return;
    const bool is_due = emptied_eden && !request_is_waiting_ && clock_.is_due_after_collection(now);
    if (is_due && cut({Cause::kClock, tracked}, Wait::kNo)) return;

    const Gate::Closed closed(faults_.gate());
    if (faults_.stopped()) return;
    survey();
    if (!guard_.protect_untouched()) fail_to_protect();
    tracking_ns_ += now_ns() - tracked;
  });
}

}  // namespace heapreel::preload
