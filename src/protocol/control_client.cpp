#include "protocol/control_client.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <memory>
#include <thread>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/small_file.h"

namespace heapreel::protocol {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The recorder takes a request between two cuts. Doing it may mean saving the whole heap.
constexpr std::chrono::seconds kPatienceUntilTaken = 15s;
constexpr std::chrono::seconds kPatienceUntilAnswered = 120s;

class Target {
 public:
  explicit Target(int pid) : name_("process " + std::to_string(pid)), folder_("/proc/" + std::to_string(pid)) {}

  const std::string& name() const { return name_; }

  Error not_recorded() const {
    return Error(name_ +
                 " is not a JVM that heapreel records: give the pid of a java that runs under 'heapreel record'");
  }

  // Opens no other file of the process, since opening a device or a FIFO can have effects.
  Descriptor open_control_file() const {
    const std::string wanted = std::string("/memfd:") + kControlName + " (deleted)";
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / "fd", error)) {
      if (fs::read_symlink(entry, error) == wanted) {
        if (Descriptor file(open(entry.path().c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)); file) return file;
        error = {errno, std::generic_category()};
      }
      if (error == std::errc::permission_denied) break;
    }
    if (error == std::errc::permission_denied) {
      throw Error("no permission for " + name_ + ": only its own user and root may control its recorder");
    }
    if (status_line("State").empty()) throw Error("there is no " + name_);
    throw not_recorded();
  }

  // Its pid in the innermost of its pid namespaces.
  std::string own_pid() const {
    std::string pids = status_line("NStgid");
    if (pids.empty()) pids = status_line("Tgid");
    return pids.substr(pids.rfind('\t') + 1);
  }

  // Returns why the wait failed, or nothing once `done` holds.
  std::optional<std::string> await(std::chrono::seconds patience, FunctionRef<bool()> done) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (;; std::this_thread::sleep_for(2ms)) {
      const std::string state = status_line("State");
      if (done()) return std::nullopt;
      if (state.empty() || state[0] == 'Z' || state[0] == 'X') return name_ + " has exited";
      if (state[0] == 'T') return name_ + " is stopped: continue it first";
      if (std::chrono::steady_clock::now() > deadline) {
        return name_ + " did not answer within " + std::to_string(patience.count()) + " s";
      }
    }
  }

 private:
  std::string status_line(const std::string& key) const {
    const std::string status = read_small_file(folder_ / "status", 1 << 20);
    const size_t line = status.find("\n" + key + ":\t");
    if (line == std::string::npos) return "";
    const size_t start = line + key.size() + 3;
    return status.substr(start, status.find('\n', start) - start);
  }

  std::string name_;
  fs::path folder_;
};

struct Unmap {
  void operator()(ControlPage* page) const { munmap(page, sizeof *page); }
};

std::unique_ptr<ControlPage, Unmap> map_page(const Target& target, const Descriptor& file) {
  struct stat status {};
  const int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &status) != 0 || status.st_size == 0)
    throw target.not_recorded();
  void* const start = mmap(nullptr, sizeof(ControlPage), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw Error("cannot reach " + target.name() + ": " + std::strerror(errno));
  std::unique_ptr<ControlPage, Unmap> page(static_cast<ControlPage*>(start));
  if (page->version == 0 || std::to_string(page->pid) != target.own_pid()) throw target.not_recorded();
  if (page->version != kControlVersion || status.st_size < static_cast<off_t>(sizeof(ControlPage)))
    throw Error(target.name() + " is recorded by another release of heapreel: use that");
  return page;
}

// False if the recorder is at work on it.
bool withdraw_request(ControlPage& page) {
  ControlPage::Phase phase = page.phase;
  return phase != ControlPage::kTaken && page.phase.compare_exchange_strong(phase, ControlPage::kIdle);
}

}  // namespace

std::optional<uint64_t> send_command(int pid, ControlVerb verb, const std::string& argument) {
  if (argument.size() > kMaxArgumentBytes && verb == ControlVerb::kStart)
    throw Error("the options of one start may be " + std::to_string(kMaxArgumentBytes) + " bytes at most");
  if (argument.size() > kMaxMarkBytes && verb == ControlVerb::kMark)
    throw Error("a mark's name may be " + std::to_string(kMaxMarkBytes) + " bytes at most");
  const Target target(pid);
  const Descriptor file = target.open_control_file();
  const auto page = map_page(target, file);

  // A client that was killed may have left a request behind.
  const auto is_our_turn = [&] { return flock(file.get(), LOCK_EX | LOCK_NB) == 0 && withdraw_request(*page); };
  if (const auto why = target.await(kPatienceUntilTaken, is_our_turn)) throw Error(*why + "; nothing was done");
  page->verb = verb;
  page->argument.set(argument);
  page->phase = ControlPage::kAsked;
  sem_post(&page->wake);

  if (const auto why = target.await(kPatienceUntilTaken, [&] { return page->phase != ControlPage::kAsked; })) {
    ControlPage::Phase asked = ControlPage::kAsked;
    if (page->phase.compare_exchange_strong(asked, ControlPage::kIdle)) throw Error(*why + "; nothing was done");
  }
  if (const auto why = target.await(kPatienceUntilAnswered, [&] { return page->phase == ControlPage::kAnswered; })) {
    throw Error(*why + "; it had taken the command, which may still take effect");
  }
  if (page->outcome == ControlOutcome::kRefused) throw Error(target.name() + ": " + page->cause.get());
  return page->outcome == ControlOutcome::kDone ? std::optional(page->epoch) : std::nullopt;
}

}  // namespace heapreel::protocol
