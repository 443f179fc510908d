#include "sql/sqlite_cells.h"

#include <array>
#include <charconv>

#include "base/hex.h"

namespace heapreel::sql {
namespace {

// Addresses come first, and then whatever else such a column has, as enums' names.
int compare_addresses(void* /*unused*/, int left_size, const void* left_bytes, int right_size,
                      const void* right_bytes) {
  const std::string_view left(static_cast<const char*>(left_bytes), left_size);
  const std::string_view right(static_cast<const char*>(right_bytes), right_size);
  const auto one = parse_address(left);
  const auto other = parse_address(right);
  if (one && other) return *one < *other ? -1 : *one == *other ? 0 : 1;
  return one ? -1 : other ? 1 : left.compare(right);
}

}  // namespace

void add_address_collation(sqlite3* connection) {
  sqlite3_create_collation(connection, kAddressCollation, SQLITE_UTF8, nullptr, &compare_addresses);
}

Cell cell_from(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return static_cast<int64_t>(sqlite3_value_int64(value));
  if (type == SQLITE_FLOAT) return sqlite3_value_double(value);
  const auto* start = static_cast<const char*>(sqlite3_value_blob(value));
  const std::string_view bytes(start != nullptr ? start : "", sqlite3_value_bytes(value));
  return type == SQLITE_BLOB ? to_hex(bytes) : std::string(bytes);
}

void set_result(sqlite3_context* context, const Cell& cell) {
  if (const auto* whole = std::get_if<int64_t>(&cell)) return sqlite3_result_int64(context, *whole);
  if (const auto* number = std::get_if<double>(&cell)) return sqlite3_result_double(context, *number);
  if (const auto* text = std::get_if<std::string>(&cell))
    return sqlite3_result_text64(context, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  if (const auto* address = std::get_if<Address>(&cell)) {
    std::array<char, 18> text = {'0', 'x'};
    const char* end = std::to_chars(text.data() + 2, text.data() + text.size(), address->value, 16).ptr;
    return sqlite3_result_text(context, text.data(), static_cast<int>(end - text.data()), SQLITE_TRANSIENT);
  }
  sqlite3_result_null(context);
}

}  // namespace heapreel::sql
