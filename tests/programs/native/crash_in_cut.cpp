// Preloaded, this crashes the VM thread in the recorder's second cut, where it holds all of the recorder's locks.

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

int* volatile nowhere = nullptr;
bool has_saved_once = false;

}  // namespace

extern "C" [[gnu::visibility("default")]] int madvise(void* start, size_t size, int advice) noexcept {
  if (advice == MADV_DONTFORK && has_saved_once) *nowhere = 1;
  has_saved_once |= advice == MADV_DOFORK;
  return static_cast<int>(syscall(SYS_madvise, start, size, advice));
}
