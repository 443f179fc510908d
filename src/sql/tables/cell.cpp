#include "sql/tables/cell.h"

#include <bit>
#include <cmath>

#include "base/number_text.h"

namespace heapreel::sql {
namespace {

uint64_t hash_of_number(double number) {
  // SQLite and strtod() can read the last bit of a fraction differently.
  const double rounded = number == std::trunc(number) ? number : static_cast<float>(number);
  return std::bit_cast<uint64_t>(rounded + 0.0);
}

uint64_t hash_of_text(const std::string& text) {
  constexpr const char* kSpaces = " \t\n\v\f\r";
  const size_t start = text.find_first_not_of(kSpaces);
  if (start != std::string::npos && std::string_view("+-.0123456789").find(text[start]) != std::string_view::npos) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (text.find_first_not_of(kSpaces, end - text.c_str()) == std::string::npos) return hash_of_number(number);
  }
  return std::hash<std::string>()(text);
}

}  // namespace

std::optional<Address> parse_address(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const auto number = parse_whole<uint64_t>(text.substr(is_hexadecimal ? 2 : 0), is_hexadecimal ? 16 : 10);
  return number ? std::optional(Address(*number)) : std::nullopt;
}

Address address_in(const Cell& cell) {
  if (const auto* address = std::get_if<Address>(&cell)) return *address;
  if (const auto* number = std::get_if<int64_t>(&cell)) return Address(static_cast<uint64_t>(*number));
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? parse_address(*text).value_or(Address()) : Address();
}

uint64_t equality_hash(const Cell& cell) {
  if (const auto* whole = std::get_if<int64_t>(&cell)) return hash_of_number(static_cast<double>(*whole));
  if (const auto* number = std::get_if<double>(&cell)) return hash_of_number(*number);
  if (const auto* address = std::get_if<Address>(&cell)) return hash_of_number(static_cast<double>(address->value));
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? hash_of_text(*text) : UINT64_MAX;
}

}  // namespace heapreel::sql
