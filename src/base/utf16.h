#pragma once

#include <string>
#include <string_view>

namespace heapreel {

inline constexpr char16_t kReplacementCharacter = 0xfffd;

// Takes standard UTF-8 too. Whatever is malformed becomes the replacement character.
std::u16string utf16_from_modified_utf8(std::string_view bytes);

}  // namespace heapreel
