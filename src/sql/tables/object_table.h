#pragma once

#include "sql/tables/table.h"

namespace heapreel::sql {

// A table with a row for each reachable object of some classes. Its first two columns are `address` and `class`.
//
// SQLite makes no indexes for a virtual table, so a join would scan it once for each row of the other side. Instead,
// the second request that matches the same columns builds an index of their hashes.
class ObjectTable : public Table {
 public:
  static constexpr size_t kAddressColumn = 0;
  static constexpr size_t kClassColumn = 1;
  static constexpr size_t kFirstOwnColumn = 2;

  // For each of the table's own columns, the field that has it in one class. Null where there is none.
  using Fields = std::vector<const hotspot::FieldInfo*>;
  // By Klass address.
  using Layouts = std::unordered_map<Address, Fields>;

  using Table::Table;

  std::unique_ptr<Rows> rows(const Request& request) final;
  Cell cell(const analysis::State& state, const hotspot::Object& object, const Fields& fields, size_t column) const;

 private:
  virtual Layouts layouts_in(const analysis::State& state) const = 0;
  // Counted from kFirstOwnColumn.
  virtual Cell own_cell(const analysis::State& state, const hotspot::Object& object, const Fields& fields,
                        size_t column) const = 0;
};

}  // namespace heapreel::sql
