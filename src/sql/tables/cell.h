#pragma once

#include <optional>
#include <string>
#include <variant>

#include "base/address.h"

namespace heapreel::sql {

// One value of a row. SQL sees an address as its text, so that it prints as everywhere else and is never taken for a
// boxed number.
using Cell = std::variant<std::monostate, int64_t, double, std::string, Address>;

inline bool is_null(const Cell& cell) {
  return std::holds_alternative<std::monostate>(cell);
}

inline Cell count_cell(uint64_t count) {
  return static_cast<int64_t>(count);
}

inline Cell seconds_cell(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

inline Cell flag_cell(bool flag) {
  return int64_t{flag ? 1 : 0};
}

inline Cell address_or_null(Address address) {
  return address ? Cell(address) : Cell();
}

inline Cell text_or_null(const std::string& text) {
  return text.empty() ? Cell() : Cell(text);
}

// In hexadecimal after "0x", or in decimal, which is what SQLite makes of a number that meets an address.
std::optional<Address> parse_address(std::string_view text);
// Null for a cell that cannot be one.
Address address_in(const Cell& cell);

// The same for any two cells that SQL can take as equal, such as 5, 5.0, '5' and the address 0x5.
uint64_t equality_hash(const Cell& cell);

}  // namespace heapreel::sql
