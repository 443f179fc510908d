#include "format/write/recording_directory.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"
#include "format/ending.h"
#include "format/files.h"

namespace heapreel::format {

namespace fs = std::filesystem;

DirectoryState inspect_directory(const std::string& path) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(path, error))) return DirectoryState::kAvailable;
  const Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) return DirectoryState::kForeign;
  if (flock(directory.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) return DirectoryState::kLiveRecording;
  if (fs::is_empty(path, error)) return DirectoryState::kAvailable;

  const Descriptor header(openat(directory.get(), kHeaderFile, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string magic(kMagic.size(), '\0');
  const bool ours = read(header.get(), magic.data(), magic.size()) > 0 && magic == kMagic;
  return ours ? DirectoryState::kRecording : DirectoryState::kForeign;
}

void remove_recording(const std::string& path) {
  try {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      const std::string name = entry.path().filename();
      if (name == kIndexFile || name == kNextIndexFile || name == kEndingFile || name.starts_with(kDataFilePrefix))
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
