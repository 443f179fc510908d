#include "analysis/state/relay.h"

#include <sched.h>

#include <algorithm>
#include <system_error>
#include <thread>

namespace heapreel::analysis {

size_t Relay::usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1 ? 1 : 2;
}

void Relay::run(size_t jobs, size_t threads, FunctionRef<void(size_t, size_t)> job) {
  ended_.assign(jobs, false);
  std::vector<std::thread> others;
  others.reserve(threads);
  for (size_t thread = 1; thread < std::min(threads, jobs); ++thread) {
    try {
      others.emplace_back([this, thread, job] { work(thread, job); });
    } catch (const std::system_error&) {
      break;
    }
  }
  work(0, job);
  for (std::thread& other : others) other.join();
  if (failure_) std::rethrow_exception(failure_);
}

void Relay::work(size_t thread, FunctionRef<void(size_t, size_t)> job) {
  for (std::unique_lock lock(mutex_); next_ < ended_.size() && !failure_;) {
    const size_t number = next_++;
    std::exception_ptr failure;
    lock.unlock();
    try {
      job(number, thread);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    ended_[number] = true;
    if (failure && number < first_failed_) {
      first_failed_ = number;
      failure_ = failure;
      changed_.notify_all();
    }
  }
}

void Relay::in_turn(size_t stage, size_t number, FunctionRef<void()> work) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return turns_[stage] == number || first_failed_ < number; });
  if (first_failed_ < number) throw std::runtime_error("an earlier job has failed");
  lock.unlock();
  work();
  lock.lock();
  ++turns_[stage];
  changed_.notify_all();
}

bool Relay::is_first(size_t number) {
  const std::lock_guard lock(mutex_);
  return std::all_of(ended_.begin(), ended_.begin() + static_cast<ptrdiff_t>(number), [](bool ended) { return ended; });
}

}  // namespace heapreel::analysis
