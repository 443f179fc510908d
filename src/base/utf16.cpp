#include "base/utf16.h"

#include <array>
#include <bit>
#include <cstdint>

namespace heapreel {
namespace {

size_t encoded_size(uint32_t code) {
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

size_t encode(uint32_t code, char* out) {
  const size_t size = encoded_size(code);
  for (size_t index = size - 1; index > 0; --index, code >>= 6) out[index] = static_cast<char>(0x80 | (code & 0x3f));
  out[0] = static_cast<char>(size == 1 ? code : code | 0xf00U >> size);
  return size;
}

}  // namespace

std::u16string utf16_from_modified_utf8(std::string_view bytes) {
  std::u16string units;
  for (size_t at = 0; at < bytes.size();) {
    const auto lead = static_cast<uint8_t>(bytes[at++]);
    const int length = std::countl_one(lead);
    uint32_t code = lead & (0x7fU >> length);
    int missing = std::max(length - 1, 0);
    for (; missing > 0 && at < bytes.size() && (bytes[at] & 0xc0) == 0x80; --missing) {
      code = code << 6 | (bytes[at++] & 0x3f);
    }
    if (length == 1 || length > 4 || missing > 0 || code > 0x10ffff) code = kReplacementCharacter;
    if (code >= 0x10000) {
      units += static_cast<char16_t>(0xd800 | (code - 0x10000) >> 10);
      code = 0xdc00 | (code & 0x3ff);
    }
    units += static_cast<char16_t>(code);
  }
  return units;
}

std::string modified_utf8_from_utf8(std::string_view text) {
  std::string bytes;
  for (const char16_t unit : utf16_from_modified_utf8(text)) {
    std::array<char, 4> encoded = {'\xc0', '\x80'};
    bytes.append(encoded.data(), unit == 0 ? 2 : encode(unit, encoded.data()));
  }
  return bytes;
}

std::string_view to_utf8(std::u16string_view units, std::span<char> buffer) {
  size_t size = 0;
  for (size_t at = 0; at < units.size(); ++at) {
    uint32_t code = units[at];
    if (code >> 10 == 0x36 && at + 1 < units.size() && units[at + 1] >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (units[++at] & 0x3ff));
    } else if (code >> 11 == 0x1b) {
      code = kReplacementCharacter;
    }
    if (encoded_size(code) > buffer.size() - size) break;
    size += encode(code, &buffer[size]);
  }
  return {buffer.data(), size};
}

}  // namespace heapreel
