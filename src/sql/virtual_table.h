#pragma once

#include <sqlite3.h>

#include "sql/tables/table.h"

namespace heapreel::sql {

// Lets a connection read the table under that name. Borrows the table. `opened` gets it if a statement names it.
void add_table(sqlite3* connection, const std::string& name, Table& table, std::vector<const Table*>& opened);

// Whether another of the table's columns differs from this one only in case, so that SQLite has its cased name.
bool has_case_twin(const Table& table, const Column& column);

}  // namespace heapreel::sql
