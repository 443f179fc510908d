#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"

namespace heapreel {

// Nothing unless all of the text is one number.
template <class Number, class... Format>
std::optional<Number> parse_whole(std::string_view text, Format... format) {
  Number number{};
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number, format...);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Hexadecimal after "0x", else decimal. `what` names the operand in the Error.
inline uint64_t parse_number(std::string_view text, const std::string& what) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (const auto number = parse_whole<uint64_t>(text.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10))
    return *number;
  throw Error("bad " + what + " '" + std::string(text) + "': give a decimal number, or a hexadecimal one after 0x");
}

}  // namespace heapreel
