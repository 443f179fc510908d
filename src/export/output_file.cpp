#include "export/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace heapreel::exports {

OutputFile::OutputFile(std::string path, bool overwrite) : path_(std::move(path)), stream_(nullptr, gzclose) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  int descriptor = -1;
  if (exists && !S_ISREG(status.st_mode)) {
    descriptor = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (exists && !overwrite) throw Error(path_ + " already exists; pass --force to replace it");
    // The file that a link names is replaced, not the link.
    const std::unique_ptr<char, void (*)(void*)> target(realpath(path_.c_str(), nullptr), std::free);
    target_path_ = target ? target.get() : path_;
    partial_path_ = target_path_ + ".partial-XXXXXX";
    descriptor = mkostemp(partial_path_.data(), O_CLOEXEC);
  }
  if (descriptor < 0) fail();
  // Level 1, since heaps are large and compress well even so. "T" writes the bytes as they are.
  stream_.reset(gzdopen(descriptor, path_.ends_with(".gz") ? "wb1" : "wbT"));
  if (!stream_) fail();
  gzbuffer(stream_.get(), 1 << 18);
}

OutputFile::~OutputFile() {
  if (!partial_path_.empty()) unlink(partial_path_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (gzclose(stream_.release()) != Z_OK) fail();
  if (!partial_path_.empty() && std::rename(partial_path_.c_str(), target_path_.c_str()) != 0) fail();
  partial_path_.clear();
}

void OutputFile::fail() const {
  throw Error("cannot write " + path_ + ": " + std::strerror(errno));
}

}  // namespace heapreel::exports
