#include "preload/pages/ending_file.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace heapreel::preload {
namespace {

using Kind = format::Ending::Kind;

std::array<char, format::kEndingSize> ending_text(Kind kind, std::string_view reason) {
  std::array<char, format::kEndingSize> text;
  text.fill(' ');
  size_t size = 0;
  for (const std::string_view line : {std::string_view(name_of(kind)), reason}) {
    size += line.copy(&text[size], text.size() - size - 1);
    text[size++] = '\n';
  }
  return text;
}

}  // namespace

Descriptor EndingFile::create_in(Descriptor directory) {
  directory_ = directory.get();
  const Descriptor file(openat(directory_, format::kEndingFile, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  const auto text = ending_text(Kind::kNeverStarted, "");
  if (!file || !format::write_fully(file.get(), {text.data(), text.size()}) || fstat(file.get(), &identity_) != 0) {
    throw Error(std::string("cannot write the recording: ") + std::strerror(errno));
  }
  std::array<char, PATH_MAX> path{};
  if (realpath(("/proc/self/fd/" + std::to_string(file.get())).c_str(), path.data()) != nullptr) path_ = path.data();
  return directory;
}

bool EndingFile::write_at(int directory, const char* path, format::Bytes content) const {
  const Descriptor file(openat(directory, path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_dev == identity_.st_dev && status.st_ino == identity_.st_ino &&
         format::write_fully(file.get(), content);
}

void EndingFile::write(Kind kind, std::string_view reason) {
  if (kind == Kind::kFailed) failure_size_ = reason.copy(failure_.data(), failure_.size());
  const auto text = ending_text(kind, reason);
  const format::Bytes content(text.data(), text.size());
  // The directory may have been moved, or its descriptor closed.
  if (!write_at(directory_, format::kEndingFile, content)) write_at(AT_FDCWD, path_.c_str(), content);
}

}  // namespace heapreel::preload
