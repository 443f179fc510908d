#include "preload/agent/control_server.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/linux_abi.h"

namespace heapreel::preload {
namespace {

using protocol::ControlOutcome;
using protocol::ControlPage;

// Sealed, because a page that was truncated away would raise SIGBUS in the program. Negative on failure.
int make_sealed_file() {
  const auto file =
      static_cast<int>(syscall(SYS_memfd_create, protocol::kControlName, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (file < 0 || (fchmod(file, 0600) == 0 && ftruncate(file, sizeof(ControlPage)) == 0 &&
                   fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)) {
    return file;
  }
  close(file);
  return -1;
}

}  // namespace

ControlServer::ControlServer(bool required) : file_(make_sealed_file()) {
  if (file_ < 0 && required) {
    throw Error(std::string("nothing could start a paused recorder, as a memfd was refused: ") + std::strerror(errno));
  }
  void* const page = mmap(nullptr, sizeof(ControlPage), PROT_READ | PROT_WRITE,
                          file_ < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file_, 0);
  if (page == MAP_FAILED) {
    hide();
    throw Error("no memory is left");
  }
  page_ = static_cast<ControlPage*>(page);
  page_->pid = getpid();
  page_->version = protocol::kControlVersion;
}

ControlServer::~ControlServer() {
  hide();
  munmap(page_, sizeof *page_);
}

void ControlServer::hide() {
  if (file_ >= 0) close(std::exchange(file_, -1));
}

void ControlServer::serve(Obey obey) const {
  ControlPage::Phase asked = ControlPage::kAsked;
  if (!page_->phase.compare_exchange_strong(asked, ControlPage::kTaken)) return;
  try {
    const protocol::ControlReply reply = obey(page_->verb, page_->argument.get());
    page_->outcome = reply.epoch ? ControlOutcome::kDone : ControlOutcome::kAlreadySo;
    page_->epoch = reply.epoch.value_or(0);
    page_->cause.set(reply.warning);
    page_->recording.set(reply.recording);
    page_->stopped_recording.set(reply.stopped_recording);
  } catch (const std::exception& error) {
    page_->outcome = ControlOutcome::kRefused;
    page_->cause.set(error.what());
  }
  page_->phase = ControlPage::kAnswered;
}

}  // namespace heapreel::preload
