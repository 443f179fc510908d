#pragma once

#include <span>

namespace heapreel {

// Zeroed anonymous memory, which costs nothing until it is touched.
class Mapping {
 public:
  enum class Sharing {
    kPrivate,
    kWithChildren,
    kBlankInChildren,  // Spares the parent copy-on-write, where the kernel can.
  };

  // Throws Error.
  explicit Mapping(size_t size, Sharing sharing = Sharing::kPrivate);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  template <class T>
  std::span<T> as() const {
    return {static_cast<T*>(start_), size_ / sizeof(T)};
  }

  // Gives a private mapping's memory back, from the page-aligned `offset` on.
  void release_from(size_t offset);

 private:
  void* start_;
  size_t size_;
};

}  // namespace heapreel
