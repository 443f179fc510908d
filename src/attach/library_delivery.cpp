#include "attach/library_delivery.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <cstring>

#include "attach/refusal.h"
#include "base/hash.h"
#include "base/small_file.h"
#include "format/files.h"

namespace heapreel::attach {
namespace {

constexpr size_t kLargestLibrary = 256 << 20;

// Why the JVM could not load a library from there, or nothing.
std::string obstacle_in(const Descriptor& place, int access) {
  struct statvfs mount {};
  if (!place || fstatvfs(place.get(), &mount) != 0) return "is missing";
  if ((mount.f_flag & ST_NOEXEC) != 0) return "is mounted noexec";
  if ((mount.f_flag & ST_RDONLY) != 0 && (access & W_OK) != 0) return "is read-only";
  return allows(place, access) ? "" : "is closed to its user";
}

}  // namespace

LibraryDelivery::LibraryDelivery(const Target& target, const std::filesystem::path& library,
                                 const std::filesystem::path& spare_folder)
    : target_(target), content_(read_small_file(library, kLargestLibrary)) {
  if (content_.empty())
    throw Refusal("cannot read " + library.string(), "keep heapreel's bin and lib folders together");
  const FileView& files = target.files();
  const auto seen = files.name_for_jvm(library);
  const protocol::AsOwner owner(target.process());
  if (seen && obstacle_in(files.find(*seen), R_OK).empty()) {
    path_ = *seen;
    return;
  }

  std::string obstacles;
  for (const std::filesystem::path& folder :
       {std::filesystem::path("/tmp"), spare_folder, {"/var/tmp"}, {"/dev/shm"}, files.working_folder()}) {
    folder_ = files.find(folder);
    const std::string obstacle = obstacle_in(folder_, W_OK | X_OK);
    // The loader knows a library by its name, so one that has refused before is not loaded again.
    path_ = folder / (".heapreel-" + target.process().own_pid() + "-" + std::to_string(hash(content_)) + ".so");
    if (obstacle.empty()) return;
    if (const std::string item = ", " + folder.string() + " " + obstacle; obstacles.find(item) == std::string::npos)
      obstacles += item;
  }
  throw Refusal(target.process().name() +
                    " cannot see the recorder's library, and has no folder to load a copy from (" +
                    obstacles.substr(2) + ")",
                "mount heapreel's own folder in its container, or give -o a folder that allows programs");
}

// The loader must never find half a file.
void LibraryDelivery::copy() const {
  const std::string name = path_.filename();
  const std::string part = name + ".part";
  unlinkat(folder_.get(), part.c_str(), 0);
  const Descriptor file(openat(folder_.get(), part.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500));
  if (file && format::write_fully(file.get(), content_) &&
      renameat(folder_.get(), part.c_str(), folder_.get(), name.c_str()) == 0) {
    return;
  }
  const std::string cause = std::strerror(errno);
  unlinkat(folder_.get(), part.c_str(), 0);
  throw Refusal("cannot copy the recorder's library to " + path_.string() + " (" + cause + ")", "make room there");
}

void LibraryDelivery::load(const Listener& listener) const {
  if (!is_copied()) return listener.load_agent(path_, "");
  const protocol::AsOwner owner(target_.process());
  copy();
  try {
    // The library removes the file that it is told of.
    listener.load_agent(path_, path_);
  } catch (const Error&) {
    unlinkat(folder_.get(), path_.filename().c_str(), 0);
    throw;
  }
}

}  // namespace heapreel::attach
