#include "format/files.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>

#include "base/hash.h"

namespace heapreel::format {

uint64_t IndexEntry::compute_checksum(uint32_t version) const {
  return hash({format::as_bytes(std::span(this, 1)).data() + sizeof checksum, size_in(version) - sizeof checksum});
}

uint64_t block_checksum(Bytes block, uint64_t offset) {
  block.remove_prefix(sizeof BlockHeader::checksum);
  return hash(block, offset);
}

DataFileName::DataFileName(uint32_t segment) {
  const size_t prefix = Bytes(kDataFilePrefix).copy(name_.data(), name_.size());
  std::to_chars(&name_[prefix], &name_.back(), segment);
}

std::string encode_header_file(const Run& run, const ObjectLayout& layout) {
  StringSink records;
  records.put(run);
  records.put(layout);
  FileHeader header{.version = kFormatVersion,
                    .size = static_cast<uint32_t>(records.bytes().size()),
                    .checksum = hash(records.bytes())};
  kMagic.copy(header.magic.data(), header.magic.size());
  return std::string(format::as_bytes(std::span(&header, 1))) + records.bytes();
}

bool write_fully(int descriptor, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

int flush_to_server(int descriptor) {
  const auto copy = static_cast<int>(syscall(SYS_dup, descriptor));
  return copy >= 0 && close(copy) == 0 ? 0 : errno;
}

const char* name_of(Collector collector) {
  switch (collector) {
    case Collector::kG1:
      return "G1";
    case Collector::kParallel:
      return "Parallel";
    case Collector::kSerial:
      return "Serial";
  }
  return "unknown";
}

const char* name_of(Cause cause) {
  switch (cause) {
    case Cause::kStart:
      return "start";
    case Cause::kClock:
      return "clock";
    case Cause::kMark:
      return "mark";
    case Cause::kExit:
      return "exit";
    case Cause::kBeforeGc:
      return "before-gc";
    case Cause::kAfterGc:
      return "after-gc";
    case Cause::kStop:
      return "stop";
    case Cause::kOutOfMemory:
      return "out-of-memory";
    case Cause::kCrash:
      return "crash";
    case Cause::kClassInit:
      return "class-init";
  }
  return "unknown";
}

}  // namespace heapreel::format
