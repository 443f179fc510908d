#include "format/write/held_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "format/files.h"

namespace heapreel::format {
namespace {

[[noreturn]] void fail_to_hold(const std::string& path) {
  throw Error("cannot create " + path + ": " + std::strerror(errno));
}

// Whoever inspects a directory holds its locks for an instant, so one refusal proves nothing.
bool take_lock(const Descriptor& file) {
  for (int tries = 0; tries < 50; ++tries) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    usleep(2000);
  }
  return false;
}

}  // namespace

HeldDirectory::HeldDirectory(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!descriptor_ || fstat(descriptor_.get(), &identity_) != 0) fail_to_hold(path);
  std::array<char, PATH_MAX> absolute{};
  path_ = realpath(path.c_str(), absolute.data()) != nullptr ? absolute.data() : path;
}

bool HeldDirectory::lock() {
  // The directory's lock is for a file system whose server grants none.
  if (!take_lock(descriptor_)) return false;
  Descriptor file(openat(descriptor_.get(), kLockFile, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file) fail_to_hold(path_ + "/" + kLockFile);
  if (!take_lock(file)) return false;
  // A mapping keeps the file open, and so locked, with no descriptor for the program to close.
  if (void* const page = mmap(nullptr, kPageSize, PROT_NONE, MAP_PRIVATE, file.get(), 0); page != MAP_FAILED) {
    madvise(page, kPageSize, MADV_DONTFORK);
    lock_mapping_.reset(page);
  } else {
    lock_file_ = std::move(file);
  }
  return true;
}

void HeldDirectory::Unmap::operator()(void* page) const {
  munmap(page, kPageSize);
}

Descriptor HeldDirectory::open_if_same(int base, const char* path) const {
  Descriptor directory(openat(base, path, O_PATH | O_DIRECTORY | O_CLOEXEC));
  struct stat status {};
  if (!directory || fstat(directory.get(), &status) != 0) return Descriptor();
  if (status.st_dev == identity_.st_dev && status.st_ino == identity_.st_ino) return directory;
  errno = ENOENT;
  return Descriptor();
}

Descriptor HeldDirectory::open_again() const {
  Descriptor directory = open_if_same(descriptor_.get(), ".");
  return directory ? std::move(directory) : open_if_same(AT_FDCWD, path_.c_str());
}

}  // namespace heapreel::format
