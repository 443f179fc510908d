#include "sql/scan_plan.h"

#include <algorithm>

#include "sql/sqlite_cells.h"

namespace heapreel::sql {
namespace {

enum class RightSide : uint8_t { kVaries, kConstant, kList };

RightSide right_side_of([[maybe_unused]] sqlite3_index_info& info, [[maybe_unused]] int constraint) {
#if SQLITE_VERSION_NUMBER >= 3038000
  if (sqlite3_vtab_in(&info, constraint, -1) != 0) return RightSide::kList;
  sqlite3_value* value = nullptr;
  if (sqlite3_vtab_rhs_value(&info, constraint, &value) == SQLITE_OK) return RightSide::kConstant;
#endif
  return RightSide::kVaries;
}

// Others, such as NOCASE, take as equal what equality_hash() does not.
bool has_exact_collation(sqlite3_index_info& info, int constraint) {
  const char* name = sqlite3_vtab_collation(&info, constraint);
  return sqlite3_stricmp(name, "binary") == 0 || sqlite3_stricmp(name, kAddressCollation) == 0;
}

bool is_bound(int operation) {
  return operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE ||
         operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE;
}

}  // namespace

std::optional<ScanPlan> plan_scan(const Table& table, sqlite3_index_info& info) {
  const Table::Shape& shape = table.shape();
  const int epoch = epoch_column(table);
  const std::span constraints(info.aConstraint, info.nConstraint);
  // Not every release counts an argument as a use of its column. A LIMIT comes as a constraint on column 0.
  const auto is_epoch_argument = [&](const auto& each) {
    return each.iColumn == epoch && each.op == SQLITE_INDEX_CONSTRAINT_EQ;
  };
  ScanPlan plan;
  plan.ranges_over_epochs = shape.span != Table::Span::kState || (info.colUsed >> epoch & 1) != 0 ||
                            std::ranges::any_of(constraints, is_epoch_argument);

  double epochs = plan.ranges_over_epochs && shape.span != Table::Span::kWholeRecording
                      ? static_cast<double>(table.heap().last_epoch() - table.heap().first_epoch() + 1)
                      : 1;
  double rows = shape.rows;
  bool has_argument = false;
  bool awaits_argument = false;
  for (int index = 0; index < info.nConstraint; ++index) {
    const auto& constraint = constraints[index];
    const bool is_equality = constraint.op == SQLITE_INDEX_CONSTRAINT_EQ;
    const bool is_argument = is_equality && shape.argument && constraint.iColumn == 0;
    awaits_argument |= is_argument;
    if (constraint.usable == 0) continue;
    if (is_argument && !has_argument) {
      has_argument = true;
      info.aConstraintUsage[index].omit = 1;
    } else if (constraint.iColumn == epoch && shape.span != Table::Span::kWholeRecording &&
               (is_equality || is_bound(constraint.op))) {
      epochs = is_equality ? 1 : std::max(epochs / 3, 1.0);
    } else if (constraint.iColumn > epoch && shape.uses_matches && is_equality && has_exact_collation(info, index)) {
      // The first two columns of such a table are the address and the class.
      const int column = constraint.iColumn - epoch - 1;
      const RightSide side = right_side_of(info, index);
      if (side == RightSide::kList && column > 1) continue;  // One scan is quicker than one for each item.
      rows =
          column == 0 ? 1 : std::max(rows / (side == RightSide::kVaries && column > 1 ? 1e4 : 10), std::min(rows, 2.0));
    } else {
      continue;
    }
    plan.constraints.push_back({constraint.iColumn, constraint.op});
    info.aConstraintUsage[index].argvIndex = static_cast<int>(plan.constraints.size());
  }
  if (awaits_argument && !has_argument) return std::nullopt;

  // SQLite also asks about each side of an OR alone, without the argument. Such a plan must lose.
  constexpr double kNever = 1e99;
  info.estimatedRows = static_cast<sqlite3_int64>(std::min(rows * epochs, 1e18));
  info.estimatedCost = shape.argument && !has_argument ? kNever : (rows + 1) * epochs;
  return plan;
}

}  // namespace heapreel::sql
