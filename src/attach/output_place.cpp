#include "attach/output_place.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "attach/refusal.h"
#include "format/files.h"
#include "format/write/recording_directory.h"

namespace heapreel::attach {

namespace {

using format::DirectoryState;

DirectoryState state_of(const FileView& files, const std::filesystem::path& path) {
  const Descriptor found = files.find(path);
  if (!found) return DirectoryState::kAvailable;
  struct stat status {};
  const bool is_folder = fstat(found.get(), &status) == 0 && S_ISDIR(status.st_mode);
  return is_folder ? format::inspect_directory(name_of(found) + "/.") : DirectoryState::kForeign;
}

}  // namespace

OutputPlace::OutputPlace(const Target& target, const std::optional<std::filesystem::path>& wanted, bool force)
    : target_(target) {
  if (wanted) {
    check_wanted(*wanted, force);
  } else {
    choose_default();
  }
}

void OutputPlace::choose_default() {
  const FileView& files = target_.files();
  const auto own_folder = files.name_for_jvm(".");
  const protocol::AsOwner owner(target_.process());
  for (const std::filesystem::path& folder : {own_folder.value_or("/tmp"), {"/tmp"}, files.working_folder()}) {
    folder_ = files.find(folder);
    if (!allows(folder_, W_OK | X_OK)) continue;
    const std::string stem = "heapreel-" + std::to_string(target_.process().pid());
    std::string name = stem + ".reel";
    for (int count = 2; state_of(files, folder / name) != DirectoryState::kAvailable; ++count)
      name = stem + "-" + std::to_string(count) + ".reel";
    path_ = folder / name;
    return;
  }
  throw Refusal(target_.process().name() + " can write neither here, nor in its /tmp or its working folder",
                "name a folder with -o");
}

void OutputPlace::check_wanted(const std::filesystem::path& wanted, bool force) {
  const FileView& files = target_.files();
  const bool is_root = geteuid() == 0;
  const std::string name = target_.process().name();
  if (const auto whole = files.name_for_jvm(wanted)) {
    path_ = *whole;
  } else if (const auto folder = files.name_for_jvm(std::filesystem::absolute(wanted).parent_path())) {
    path_ = *folder / wanted.filename();
  } else {
    path_ = files.working_folder() / wanted;
  }
  const std::string place = path_.parent_path();
  const protocol::AsOwner owner(target_.process());
  folder_ = files.find(place);
  if (!folder_ || !allows(folder_, X_OK)) {
    throw Refusal(name + " cannot reach " + place + " (" + std::strerror(errno) + ")",
                  "give -o a folder that it sees, and that its user may enter");
  }
  const Descriptor existing = files.find(path_);
  if (existing) check_free(force);
  if (allows(existing ? existing : folder_, W_OK | X_OK)) return;
  is_made_by_root_ = is_root && !existing && errno == EACCES;
  if (!is_made_by_root_) {
    throw Refusal(name + " cannot write in " + (existing ? path_.string() : place) + " (" + std::strerror(errno) + ")",
                  "give -o a folder that user " + std::to_string(target_.process().uid()) + " may write");
  }
}

void OutputPlace::check_free(bool force) const {
  DirectoryState state = state_of(target_.files(), path_);
  // Its own last recording stays locked until the next begins.
  if (state == DirectoryState::kLiveRecording &&
      std::ranges::count(target_.mapped_files(), path_ / format::kLockFile) != 0)
    state = DirectoryState::kRecording;
  if (state == DirectoryState::kForeign)
    throw Refusal(path_.string() + " exists and is not a heapreel recording", "choose another name");
  if (state == DirectoryState::kLiveRecording)
    throw Refusal(path_.string() + " is being recorded by a running JVM", "choose another name");
  if (state == DirectoryState::kRecording && !force)
    throw Refusal(path_.string() + " already holds a recording", "pass --force to replace it");
}

void OutputPlace::prepare() const {
  if (!is_made_by_root_) return;
  const std::string name = path_.filename();
  if (mkdirat(folder_.get(), name.c_str(), 0700) != 0 || fchownat(folder_.get(), name.c_str(), target_.process().uid(),
                                                                  target_.process().gid(), AT_SYMLINK_NOFOLLOW) != 0) {
    throw Refusal("cannot create " + path_.string() + " (" + std::strerror(errno) + ")", "choose another folder");
  }
}

}  // namespace heapreel::attach
