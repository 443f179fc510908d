#include "base/growing_mapping.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>

#include "base/address.h"
#include "base/error.h"

namespace heapreel {
namespace {

constexpr size_t kGrowthStep = 1 << 20;

size_t whole_multiple(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

void* reserve_addresses(void* start, size_t size, int flags) {
  void* const reserved = mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  // A huge page would make the first touch cost 2 MiB.
  if (reserved != MAP_FAILED) madvise(reserved, size, MADV_NOHUGEPAGE);
  return reserved;
}

}  // namespace

GrowingMapping::GrowingMapping(size_t initial_size, size_t capacity)
    : capacity_(whole_multiple(capacity, kPageSize)),
      initial_size_(std::min(whole_multiple(initial_size, kGrowthStep), capacity_)),
      start_(static_cast<char*>(reserve_addresses(nullptr, capacity_, 0))) {
  if (start_ != MAP_FAILED && grow(initial_size_)) return;
  const int error = errno;
  if (start_ != MAP_FAILED) munmap(start_, capacity_);
  throw Error("cannot map " + std::to_string(capacity_) + " bytes: " + std::strerror(error));
}

GrowingMapping::~GrowingMapping() {
  munmap(start_, capacity_);
}

bool GrowingMapping::grow(size_t size) {
  size = std::min(whole_multiple(size, kGrowthStep), capacity_);
  size_t before = size_;
  if (size > before && mprotect(start_ + before, size - before, PROT_READ | PROT_WRITE) != 0) return false;
  while (size > before && !size_.compare_exchange_weak(before, size)) {
  }
  return true;
}

void GrowingMapping::reset() {
  // Only a new mapping in its place lifts the charge.
  if (size_ > initial_size_ &&
      reserve_addresses(start_ + initial_size_, size_ - initial_size_, MAP_FIXED) != MAP_FAILED)
    size_ = initial_size_;
  madvise(start_, size_, MADV_DONTNEED);
}

}  // namespace heapreel
