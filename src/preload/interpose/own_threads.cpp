#include "preload/interpose/own_threads.h"

#include <dirent.h>

#include <cstdlib>
#include <string>

#include "base/address.h"
#include "base/small_file.h"
#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

std::string file_of_thread(long thread, const char* name) {
  return read_small_file("/proc/self/task/" + std::to_string(thread) + "/" + name, 1 << 20);
}

}  // namespace

std::vector<long> own_threads() {
  std::vector<long> threads;
  DIR* const folder = opendir("/proc/self/task");
  if (folder == nullptr) return threads;
  while (const dirent* const entry = readdir(folder)) {
    const long thread = std::strtol(entry->d_name, nullptr, 10);
    if (thread != 0 && !file_of_thread(thread, "comm").starts_with("iou-")) threads.push_back(thread);
  }
  closedir(folder);
  return threads;
}

SignalBits mask_of_thread(long thread) {
  constexpr std::string_view kLabel = "\nSigBlk:";
  const std::string status = file_of_thread(thread, "status");
  const size_t label = status.find(kLabel);
  return label == std::string::npos ? 0 : std::strtoull(&status[label + kLabel.size()], nullptr, 16);
}

ThreadActivity activity_of_thread(long thread) {
  using Kind = ThreadActivity::Kind;
  std::string text = file_of_thread(thread, "syscall");
  if (text.empty() || text.starts_with("running")) return {text.empty() ? Kind::kUnknown : Kind::kRunning};
  char* rest = text.data();
  ThreadActivity activity{Kind::kInCall, std::strtol(rest, &rest, 10)};
  if (activity.call < 0) return {Kind::kWaiting};
  for (void*& argument : activity.arguments) argument = memory::as_pointer(Address(std::strtoull(rest, &rest, 16)));
  return activity;
}

}  // namespace heapreel::preload
