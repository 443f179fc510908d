#include "sql/tables/sql_names.h"

namespace heapreel::sql {
namespace {

// The tail is made of bytes that no UTF-8 text has, so no name has them either.
constexpr char kSmallLetter = '\xfe';
constexpr char kCapitalLetter = '\xff';

bool is_ascii_capital(char letter) {
  return letter >= 'A' && letter <= 'Z';
}

}  // namespace

std::string fold_case(std::string_view name) {
  std::string folded(name);
  for (char& letter : folded) {
    if (is_ascii_capital(letter)) letter = static_cast<char>(letter - 'A' + 'a');
  }
  return folded;
}

std::string cased_name(std::string_view name) {
  std::string cased(name);
  for (const char letter : name) cased += is_ascii_capital(letter) ? kCapitalLetter : kSmallLetter;
  return cased;
}

std::string without_case_tails(std::string text) {
  std::erase_if(text, [](char byte) { return byte == kSmallLetter || byte == kCapitalLetter; });
  return text;
}

std::string quoted_name(std::string_view name) {
  std::string text = "\"";
  for (const char letter : name) text.append(letter == '"' ? 2 : 1, letter);
  return text + '"';
}

}  // namespace heapreel::sql
