#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace heapreel {

// Runs one job that uses files, whenever asked, on a thread with its own descriptor table. So the job works while the
// program has no descriptor to spare, and a file system that hangs holds up nobody who is not willing to wait.
class SideThread {
 public:
  static constexpr uint64_t kUntilAsked = UINT64_MAX;

  SideThread() = default;
  SideThread(const SideThread&) = delete;
  ~SideThread();

  // `job` returns how many nanoseconds to rest before it runs again unasked. Of the process's descriptors it may use
  // only `kept`. Throws std::system_error.
  template <class Job>
  void start(const char* name, int kept, Job job) {
    thread_ = std::thread([this, name, kept, job] {
      prepare(name, kept);
      for (uint64_t rest_ns = kUntilAsked;;) {
        const uint32_t request = rest(rest_ns);
        if (stopping_) return;
        rest_ns = job();
        answer(request);
      }
    });
  }

  // Never waits. Safe in the handler.
  void ask();
  // Waits for a run that began after the last ask(), until `patience_ns` after that ask. False if there was none.
  bool await(uint64_t patience_ns);

 private:
  static void prepare(const char* name, int kept);
  uint32_t rest(uint64_t duration_ns);
  void answer(uint32_t request);

  std::atomic<uint32_t> asked_ = 0;
  std::atomic<uint32_t> answered_ = 0;
  std::atomic<uint64_t> asked_at_ns_ = 0;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace heapreel
