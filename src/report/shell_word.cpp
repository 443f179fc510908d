#include "report/shell_word.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/text.h"

namespace heapreel::report {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char each) {
    return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z') || (each >= '0' && each <= '9') ||
           std::string_view("_-./:@+,").find(each) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  const bool needs_escapes = printable(text) != text;
  std::string word = needs_escapes ? "$'" : "'";
  for (const char each : text) {
    if (needs_escapes && !is_plain(each) && each != ' ') {
      word += fmt::format("\\{:03o}", static_cast<uint8_t>(each));
    } else if (each == '\'') {
      word += "'\\''";
    } else {
      word += each;
    }
  }
  return word + "'";
}

}  // namespace heapreel::report
