#pragma once

#include <sqlite3.h>

#include "sql/tables/table.h"

namespace heapreel::sql {

// SQLite's numbers for a table's columns: its argument if it has one, then `epoch`, then Table::Shape::columns.
// A call such as entries(address, epoch) fills the hidden ones in that order.
inline int epoch_column(const Table& table) {
  return table.shape().argument ? 1 : 0;
}

// Which of a query's constraints a scan gets, in the order of their values. But for the argument they only narrow the
// scan, and SQLite still tests each row. So a plan changes what a query costs, and never what it finds.
struct ScanPlan {
  struct Constraint {
    int column = 0;
    int operation = 0;
  };

  std::vector<Constraint> constraints;
  bool ranges_over_epochs = false;
};

// Fills in the outputs of `info`. Nothing if the table cannot come at this place in a join.
std::optional<ScanPlan> plan_scan(const Table& table, sqlite3_index_info& info);

}  // namespace heapreel::sql
