#pragma once

// Between Java's encodings and valid UTF-8. Whatever is malformed, such as a lone surrogate, becomes U+FFFD.

#include <span>
#include <string>
#include <string_view>

namespace heapreel {

inline constexpr char16_t kReplacementCharacter = 0xfffd;

// Takes standard UTF-8 too.
std::u16string utf16_from_modified_utf8(std::string_view bytes);

// As the VM spells names: a character above U+FFFF is two surrogates of three bytes each.
std::string modified_utf8_from_utf8(std::string_view text);

// Converts the characters that fit in `buffer`, which three bytes a unit always do. Allocates nothing.
std::string_view to_utf8(std::u16string_view units, std::span<char> buffer);

}  // namespace heapreel
