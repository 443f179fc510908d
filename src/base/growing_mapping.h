#pragma once

#include <atomic>
#include <cstddef>

namespace heapreel {

// Address space of which only the start is memory. Under strict overcommit the kernel charges all that is writable,
// touched or not, and charges it again at each fork.
class GrowingMapping {
 public:
  // Sizes are rounded up. Throws Error.
  GrowingMapping(size_t initial_size, size_t capacity);
  GrowingMapping(const GrowingMapping&) = delete;
  ~GrowingMapping();

  char* data() const { return start_; }
  size_t size() const { return size_; }

  // To at least `size`, or to the capacity. False if the kernel refuses. Safe in the handler, on many threads at a
  // time.
  bool grow(size_t size);
  // Gives the memory back, and returns to the initial size.
  void reset();

 private:
  const size_t capacity_;
  const size_t initial_size_;
  char* const start_;
  std::atomic<size_t> size_ = 0;
};

}  // namespace heapreel
