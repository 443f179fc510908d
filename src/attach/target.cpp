#include "attach/target.h"

#include <algorithm>
#include <csignal>
#include <set>
#include <sstream>
#include <thread>

#include "attach/refusal.h"
#include "base/trouble.h"

namespace heapreel::attach {
namespace {

constexpr const char* kPidRemedy = "give the process id of a java, as ps shows it here";

protocol::Process checked_process(int pid) {
  protocol::Process process(pid);
  const std::string state = process.status("State");
  if (state.empty()) throw Refusal("there is no " + process.name(), kPidRemedy);
  if (state[0] == 'Z' || state[0] == 'X') throw Refusal(process.name() + " has exited", kPidRemedy);
  if (const std::string leader = process.status("Tgid"); leader != std::to_string(pid))
    throw Refusal(std::to_string(pid) + " is a thread of process " + leader, "give that number");
  if (geteuid() != 0 && (process.uid() != geteuid() || process.gid() != getegid())) {
    throw Refusal("no permission for " + process.name(), "attach as root, or with its user " +
                                                             std::to_string(process.uid()) + " and group " +
                                                             std::to_string(process.gid()));
  }
  return process;
}

}  // namespace

std::vector<std::filesystem::path> files_in_maps(const std::string& text) {
  constexpr std::string_view kDeleted = " (deleted)";
  std::set<std::string> names;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    // A JDK may have been upgraded under it.
    if (line.ends_with(kDeleted)) line.resize(line.size() - kDeleted.size());
    if (const size_t start = line.find('/'); start != std::string::npos) names.insert(line.substr(start));
  }
  return {names.begin(), names.end()};
}

Target::Target(int pid) : process_(checked_process(pid)), files_(process_) {
  as_caller_or_owner(process_, [&] {
    mapped_files_ = files_in_maps(process_.read("maps"));
    return !mapped_files_.empty();
  });
  const auto maps = [&](const char* prefix) {
    return std::ranges::any_of(mapped_files_,
                               [&](const auto& file) { return file.filename().string().starts_with(prefix); });
  };
  const std::string name = process_.name();
  // What a JVM has forked has its mappings, but none of its threads.
  if (!maps("libjvm.so") || process_.status("Threads") == "1") throw Refusal(name + " is not a JVM", kPidRemedy);
  if (maps("libj9vm")) throw Refusal(name + " is not HotSpot", std::string(advice_for(Trouble::kNotHotSpot)));
  if (maps("ld-musl-"))
    throw Refusal(name + " runs on musl, and the recorder needs glibc", "use an image that has glibc");
  if (const char state = process_.status("State")[0]; state == 'T' || state == 't')
    throw Refusal(name + " is stopped", "continue it first");
}

void Target::check_threads() const {
  using namespace std::chrono_literals;
  constexpr uint64_t kDeaf = uint64_t{1} << (SIGSEGV - 1) | uint64_t{1} << __SIGRTMIN;
  // glibc blocks everything for an instant, as any thread starts or ends, and a recorder that has refused ends soon.
  constexpr int kLooks = 250;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(process_.path_of("task"), ignored)) {
    const protocol::Process thread(std::stoi(entry.path().filename()));
    const auto keeps_on = [](FunctionRef<bool()> holds) {
      for (int looks = 0; looks < kLooks; ++looks, std::this_thread::sleep_for(2ms)) {
        if (!holds()) return false;
      }
      return true;
    };
    // Two recorders would hide changes from each other.
    if (keeps_on([&] { return thread.read("comm") == "heapreel\n"; }))
      throw Refusal(process_.name() + " has a recorder, but has closed the descriptor that leads to it", "restart it");
    // io_uring's workers run none of the process's code.
    if (thread.read("comm").starts_with("iou-")) continue;
    if (keeps_on([&] { return (std::strtoull(thread.status("SigBlk").c_str(), nullptr, 16) & kDeaf) == kDeaf; })) {
      throw Refusal("thread " + std::to_string(thread.pid()) + " of " + process_.name() +
                        " blocks SIGSEGV and cannot be reached, so a write to the heap there would kill the process",
                    "have it block signals through libc");
    }
  }
}

}  // namespace heapreel::attach
