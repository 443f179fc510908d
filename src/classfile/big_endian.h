#pragma once

// The numbers of a class file. u1, u2 and u4 are the specification's names for their sizes.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace heapreel::classfile {

inline constexpr uint32_t kMaxU2 = 0xffff;

[[noreturn]] inline void malformed(const char* what) {
  throw Error(std::string("malformed class file: ") + what);
}

// Throws Error rather than pass the end.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes, size_t position = 0) : bytes_(bytes) { take(position); }

  size_t position() const { return position_; }
  bool at_end() const { return position_ == bytes_.size(); }
  // What was read since `start`.
  std::string_view since(size_t start) const { return bytes_.substr(start, position_ - start); }

  std::string_view take(size_t size) {
    if (size > bytes_.size() - position_) malformed("a part is cut short");
    position_ += size;
    return {bytes_.data() + position_ - size, size};
  }
  uint8_t u1() { return take(1)[0]; }
  uint16_t u2() {
    const std::string_view pair = take(2);
    return static_cast<uint8_t>(pair[0]) << 8 | static_cast<uint8_t>(pair[1]);
  }
  uint32_t u4() {
    const uint32_t high = u2();
    return high << 16 | u2();
  }

 private:
  std::string_view bytes_;
  size_t position_ = 0;
};

inline void put_u1(std::string& out, size_t value) {
  out.push_back(static_cast<char>(value));
}

inline void put_u2(std::string& out, size_t value) {
  put_u1(out, value >> 8);
  put_u1(out, value);
}

inline void put_u4(std::string& out, size_t value) {
  put_u2(out, value >> 16);
  put_u2(out, value);
}

}  // namespace heapreel::classfile
