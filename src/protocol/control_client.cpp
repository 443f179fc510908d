#include "protocol/control_client.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <memory>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/linux_abi.h"

namespace heapreel::protocol {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The recorder takes a request between two cuts. Doing it may mean saving the whole heap.
constexpr std::chrono::seconds kPatienceUntilTaken = 15s;
constexpr std::chrono::seconds kPatienceUntilAnswered = 300s;

Error not_recorded(const Process& process) {
  return Error(process.name() +
               " is not a JVM that heapreel records: give the pid of a java that runs under 'heapreel record', or "
               "run 'heapreel attach' first");
}

// None if there is none. Opens no other file of the process, since opening a device or a FIFO can have effects.
Descriptor open_control_file(const Process& process) {
  const std::string wanted = std::string("/memfd:") + kControlName + " (deleted)";
  Descriptor file;
  const auto may_look = [&] {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(process.path_of("fd"), error)) {
      if (fs::read_symlink(entry, error) == wanted) {
        file = Descriptor(open(entry.path().c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
        if (file) return true;
        error = {errno, std::generic_category()};
      }
      if (error == std::errc::permission_denied) break;
    }
    return error != std::errc::permission_denied;
  };
  if (!as_caller_or_owner(process, may_look))
    throw Error("no permission for " + process.name() + ": only its own user and root may control its recorder");
  if (process.status("State").empty()) throw Error("there is no " + process.name());
  return file;
}

struct Unmap {
  void operator()(ControlPage* page) const { munmap(page, sizeof *page); }
};

std::unique_ptr<ControlPage, Unmap> map_page(const Process& target, const Descriptor& file) {
  struct stat status {};
  const int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &status) != 0 || status.st_size == 0)
    throw not_recorded(target);
  void* const start = mmap(nullptr, sizeof(ControlPage), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw Error("cannot reach " + target.name() + ": " + std::strerror(errno));
  std::unique_ptr<ControlPage, Unmap> page(static_cast<ControlPage*>(start));
  if (page->version == 0 || std::to_string(page->pid) != target.own_pid()) throw not_recorded(target);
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

bool has_recorder(const Process& process) {
  return static_cast<bool>(open_control_file(process));
}

ControlReply send_command(const Process& target, ControlVerb verb, const std::string& argument) {
  if (argument.size() > kMaxArgumentBytes && verb != ControlVerb::kMark)
    throw Error("the options of one command may be " + std::to_string(kMaxArgumentBytes) + " bytes at most");
  if (argument.size() > kMaxMarkBytes && verb == ControlVerb::kMark)
    throw Error("a mark's name may be " + std::to_string(kMaxMarkBytes) + " bytes at most");
  const Descriptor file = open_control_file(target);
  if (!file) throw not_recorded(target);
  const auto page = map_page(target, file);

  const auto await_turn = [&](std::chrono::seconds patience, FunctionRef<bool()> has_come) {
    if (const auto why = target.await(patience, has_come)) throw Error(*why + "; nothing was done");
  };
  await_turn(kPatienceUntilTaken, [&] { return flock(file.get(), LOCK_EX | LOCK_NB) == 0; });
  // A client that was killed may have left a request behind.
  await_turn(kPatienceUntilAnswered, [&] { return withdraw_request(*page); });
  page->verb = verb;
  page->argument.set(argument);
  page->phase = ControlPage::kAsked;
  page->wake.post();

  if (const auto why = target.await(kPatienceUntilTaken, [&] { return page->phase != ControlPage::kAsked; })) {
    ControlPage::Phase asked = ControlPage::kAsked;
    if (page->phase.compare_exchange_strong(asked, ControlPage::kIdle)) throw Error(*why + "; nothing was done");
  }
  if (const auto why = target.await(kPatienceUntilAnswered, [&] { return page->phase == ControlPage::kAnswered; })) {
    throw Error(*why + "; it had taken the command, which may still take effect");
  }
  if (page->outcome == ControlOutcome::kRefused) throw Error(target.name() + ": " + page->cause.get());
  return {page->outcome == ControlOutcome::kDone ? std::optional(page->epoch) : std::nullopt, page->cause.get(),
          page->recording.get(), page->stopped_recording.get()};
}

}  // namespace heapreel::protocol
