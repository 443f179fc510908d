#pragma once

// Between cells and SQLite's values.

#include <sqlite3.h>

#include "sql/tables/cell.h"

namespace heapreel::sql {

// The collation of a column of addresses. With it, 0x10 equals '0x10', and '0x10' comes after '0x8'.
inline constexpr const char* kAddressCollation = "address";
void add_address_collation(sqlite3* connection);

// A blob gives its bytes in hexadecimal.
Cell cell_from(sqlite3_value* value);
void set_result(sqlite3_context* context, const Cell& cell);

}  // namespace heapreel::sql
