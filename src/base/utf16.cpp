#include "base/utf16.h"

#include <bit>
#include <cstdint>

namespace heapreel {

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

}  // namespace heapreel
