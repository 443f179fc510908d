#include "preload/late/calls_under_way.h"

#include <unistd.h>

#include <map>
#include <string>

#include "base/clock.h"
#include "base/error.h"
#include "preload/interpose/own_threads.h"
#include "preload/interpose/syscall_interposer.h"

namespace heapreel::preload {
namespace {

using Activity = ThreadActivity::Kind;

constexpr uint64_t kPatienceWithCallNs = 2'000'000'000;
constexpr uint64_t kPatienceWithSchedulerNs = 30'000'000'000;
constexpr uint64_t kMomentNs = 2'000'000;
constexpr useconds_t kNapUs = 1000;

// The clock's id is as pthread_getcpuclockid() makes it.
uint64_t cpu_time_ns(long thread) {
  return now_ns(static_cast<clockid_t>(~static_cast<uint32_t>(thread) << 3 | 6));
}

}  // namespace

void outwait_calls_into_heap() {
  if (activity_of_thread(own_thread_id()).kind == Activity::kUnknown)
    throw Error("its threads' system calls cannot be seen in /proc, so it must be started under heapreel");
  for (const long thread : own_threads()) {
    for (const uint64_t start = now_ns();; usleep(kNapUs)) {
      const ThreadActivity activity = activity_of_thread(thread);
      if (activity.kind != Activity::kInCall || !call_writes_to_heap(activity.call, activity.arguments)) break;
      if (now_ns() - start < kPatienceWithCallNs) continue;
      throw Error("its thread " + std::to_string(thread) + " waits in system call " + std::to_string(activity.call) +
                  ", which writes straight into a Java array and would fail; try again once that has returned");
    }
  }
}

void let_threads_move_on() {
  std::map<long, uint64_t> running;
  for (const long thread : own_threads()) running[thread] = cpu_time_ns(thread);
  for (const uint64_t start = now_ns(); !running.empty(); usleep(kNapUs)) {
    if (now_ns() - start > kPatienceWithSchedulerNs) throw Error("some of its threads get no time to run; try again");
    std::erase_if(running, [](const auto& entry) {
      return activity_of_thread(entry.first).kind != Activity::kRunning ||
             cpu_time_ns(entry.first) - entry.second >= kMomentNs;
    });
  }
}

}  // namespace heapreel::preload
