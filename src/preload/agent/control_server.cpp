#include "preload/agent/control_server.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace heapreel::preload {
namespace {

using protocol::ControlOutcome;
using protocol::ControlPage;

// Null on failure. The descriptor stays open for clients to find.
ControlPage* map_shared_page() {
  const int file = memfd_create(protocol::kControlName, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file < 0) return nullptr;
  // Sealed, because a page that was truncated away would raise SIGBUS in the program.
  const bool ready = fchmod(file, 0600) == 0 && ftruncate(file, sizeof(ControlPage)) == 0 &&
                     fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
  void* const page =
      ready ? mmap(nullptr, sizeof(ControlPage), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  if (page != MAP_FAILED) return static_cast<ControlPage*>(page);
  close(file);
  return nullptr;
}

}  // namespace

ControlServer::ControlServer(bool required) : page_(map_shared_page()) {
  if (page_ == nullptr && required) {
    throw Error(std::string("nothing could start a paused recorder, as a memfd was refused: ") + std::strerror(errno));
  }
  if (page_ == nullptr) page_ = new ControlPage{};
  sem_init(&page_->wake, 1, 0);
  page_->pid = getpid();
  page_->version = protocol::kControlVersion;
}

void ControlServer::serve(Obey obey) const {
  ControlPage::Phase asked = ControlPage::kAsked;
  if (!page_->phase.compare_exchange_strong(asked, ControlPage::kTaken)) return;
  try {
    const std::optional<uint64_t> epoch = obey(page_->verb, page_->argument.get());
    page_->outcome = epoch ? ControlOutcome::kDone : ControlOutcome::kAlreadySo;
    page_->epoch = epoch.value_or(0);
  } catch (const std::exception& error) {
    page_->outcome = ControlOutcome::kRefused;
    page_->cause.set(error.what());
  }
  page_->phase = ControlPage::kAnswered;
}

}  // namespace heapreel::preload
