#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "base/function_ref.h"

namespace heapreel::analysis {

// Runs numbered jobs on a few threads, with the outcome that running them one after another would have: what they share
// they touch in turns, and the error is that of the first job that fails.
class Relay {
 public:
  // At most 2, and no more than the process may use.
  static size_t usable_cores();

  // Every job takes each of `stages` turns once, in order.
  explicit Relay(size_t stages = 0) : turns_(stages) {}

  // Calls `job(number, thread)` for each number below `jobs`. The caller is thread 0, and goes on alone if no other
  // can be started.
  void run(size_t jobs, size_t threads, FunctionRef<void(size_t number, size_t thread)> job);

  // Within a job: does `work` once all earlier jobs have done theirs for this stage.
  void in_turn(size_t stage, size_t number, FunctionRef<void()> work);
  // Whether all earlier jobs have ended. Only one running job at a time is first.
  bool is_first(size_t number);

 private:
  void work(size_t thread, FunctionRef<void(size_t, size_t)> job);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<size_t> turns_;  // For each stage, whose turn it is.
  std::vector<bool> ended_;
  size_t next_ = 0;
  size_t first_failed_ = SIZE_MAX;
  std::exception_ptr failure_;
};

}  // namespace heapreel::analysis
