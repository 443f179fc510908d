#pragma once

#include <sqlite3.h>

#include <memory>

#include "sql/tables/table.h"

namespace heapreel::sql {

// An empty database through which nothing can be written, attached or loaded.
class Connection {
 public:
  // Throws Error.
  Connection();
  Connection(const Connection&) = delete;

  sqlite3* get() const { return handle_.get(); }
  // Borrows the table.
  void add(const std::string& name, Table& table);
  // Those that a statement has named.
  const std::vector<const Table*>& opened() const { return opened_; }
  // Why it last refused something. Empty if it never has.
  const std::string& refusal() const { return refusal_; }

 private:
  bool allows(int action, const char* first, const char* second);

  std::vector<const Table*> opened_;
  std::string refusal_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

inline constexpr const char* kOnlyQueries = "only a query can be run here, one that starts with SELECT, WITH or VALUES";

}  // namespace heapreel::sql
