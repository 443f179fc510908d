#include "format/write/recording_directory.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/small_file.h"
#include "format/ending.h"
#include "format/files.h"

namespace heapreel::format {

namespace {

namespace fs = std::filesystem;

bool is_locked(const Descriptor& file) {
  return flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// Opening a device can have effects, and the directory may be a container's.
bool has_plain_file(const std::string& path, const char* name) {
  std::error_code error;
  return fs::is_regular_file(fs::symlink_status(fs::path(path) / name, error));
}

bool has_our_header(const std::string& path) {
  return has_plain_file(path, kHeaderFile) &&
         read_small_file(path + "/" + kHeaderFile, kMagic.size()).starts_with(kMagic);
}

}  // namespace

bool holds_no_state(const std::string& path) {
  std::error_code error;
  const bool is_ours = has_our_header(path);
  const bool has_empty_index = fs::file_size(fs::path(path) / kIndexFile, error) == 0;
  const fs::directory_iterator entries(path, error);
  return !error && std::all_of(begin(entries), end(entries), [&](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    const bool is_empty = entry.file_size(error) == 0;
    if (name == kLockFile || name == kHeaderFile) return is_ours || is_empty;
    return is_ours && (name == kIndexFile || name == kFirstDataFile || name == kEndingFile) &&
           (has_empty_index || is_empty);
  });
}

DirectoryState inspect_directory(const std::string& path) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(path, error))) return DirectoryState::kAvailable;
  const Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) return DirectoryState::kForeign;
  const Descriptor lock(has_plain_file(path, kLockFile)
                            ? openat(directory.get(), kLockFile, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
                            : -1);
  if (is_locked(directory) || is_locked(lock)) return DirectoryState::kLiveRecording;
  if (holds_no_state(path)) return DirectoryState::kAvailable;
  return has_our_header(path) ? DirectoryState::kRecording : DirectoryState::kForeign;
}

void remove_recording(const std::string& path) {
  try {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      const std::string name = entry.path().filename();
      if (name == kIndexFile || name == kNextIndexFile || name == kNextHeaderFile || name == kEndingFile ||
          name.starts_with(kDataFilePrefix))
        files.push_back(entry.path());
    }
    // The header goes last, so that a removal that is interrupted still leaves something known to be a recording.
    files.push_back(fs::path(path) / kHeaderFile);
    for (const fs::path& file : files) fs::remove(file);
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot replace " + path + ": " + error.code().message());
  }
}

}  // namespace heapreel::format
