#pragma once

#include "sql/catalog.h"
#include "sql/connection.h"
#include "sql/functions.h"

namespace heapreel::sql {

// One query. It has a connection of its own, so that what a name means never depends on the queries before it.
class Statement {
 public:
  // Borrows the first two. Throws Error, with near names for a wrong one.
  Statement(Catalog& catalog, Functions& functions, std::string text);

  std::vector<std::string> column_names() const;
  // False at the end. Throws Error.
  bool next(std::vector<Cell>& row);

 private:
  void separate_table_twins();
  void repair(const std::string& complaint);
  void add_class_table(const std::string& name);
  void respell_column(std::string name);
  std::string syntax_hint(const std::string& near) const;
  [[noreturn]] void fail() const;

  Catalog& catalog_;
  std::string text_;
  Connection connection_;
  std::set<std::string> added_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> compiled_;
};

}  // namespace heapreel::sql
