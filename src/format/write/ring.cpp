#include "format/write/ring.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/descriptor.h"

namespace heapreel::format {
namespace {

// The index is there twice while it is being replaced.
constexpr uint64_t kIndexCopies = 2;
// For the header, the next index entry and the note of how the run ended.
constexpr uint64_t kSmallFilesSize = 4096;

}  // namespace

Ring::Ring(int directory, int index_file, uint32_t segment, uint64_t max_size)
    : directory_(directory), index_file_(index_file), max_size_(max_size), oldest_segment_(segment) {
  const Descriptor index(openat(directory, kIndexFile, O_RDONLY));
  if (IndexEntry first; read(index.get(), &first, sizeof first) == sizeof first) oldest_segment_ = first.segment;

  // What a child left when it was killed in the middle of a drop.
  unlinkat(directory, kNextIndexFile, 0);
  if (oldest_segment_ > 0) unlinkat(directory, DataFileName(oldest_segment_ - 1).c_str(), 0);

  size_ = size_of(kHeaderFile) + kSmallFilesSize + kIndexCopies * size_of(kIndexFile);
  for (uint32_t each = oldest_segment_; each <= segment; ++each) size_ += size_of(DataFileName(each).c_str());
}

uint64_t Ring::size_of(const char* name) const {
  struct stat status {};
  return fstatat(directory_, name, &status, 0) == 0 ? status.st_size : 0;
}

int Ring::make_room(uint64_t size) {
  for (size_ += size; size_ > max_size_;) {
    if (const int error = drop_oldest(); error != 0) return error;
  }
  return 0;
}

int Ring::drop_oldest() {
  const Descriptor index(openat(directory_, kIndexFile, O_RDONLY));
  const Descriptor next(openat(directory_, kNextIndexFile, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC, 0600));
  if (!index || !next) return errno;

  uint64_t dropped = 0;
  uint64_t kept = 0;
  std::array<IndexEntry, 64> batch;
  for (ssize_t size = 0; (size = read(index.get(), batch.data(), sizeof batch)) != 0;) {
    if (size < 0) return errno;
    std::span entries(batch.data(), size / sizeof(IndexEntry));
    for (; !entries.empty() && entries.front().segment == oldest_segment_; entries = entries.subspan(1)) ++dropped;
    kept += entries.size();
    if (!write_fully(next.get(), format::as_bytes(entries))) return errno;
  }
  if (kept == 0) return unlinkat(directory_, kNextIndexFile, 0) == 0 ? kNoRoom : errno;
  if (const int error = flush_to_server(next.get()); error != 0) return error;

  // The rename is what drops the epochs.
  if (renameat(directory_, kNextIndexFile, directory_, kIndexFile) != 0 || dup2(next.get(), index_file_) < 0)
    return errno;
  const DataFileName oldest(oldest_segment_++);
  size_ -= size_of(oldest.c_str()) + kIndexCopies * dropped * sizeof(IndexEntry);
  return unlinkat(directory_, oldest.c_str(), 0) == 0 ? 0 : errno;
}

}  // namespace heapreel::format
