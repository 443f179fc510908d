#include "sql/connection.h"

#include <algorithm>

#include "sql/sqlite_cells.h"
#include "sql/virtual_table.h"

namespace heapreel::sql {
namespace {

void switch_off_optimisations(sqlite3* connection) {
  // Flattening a subquery forgets the columns that it names and the outer query drops, and `epoch` may be one.
  constexpr unsigned kQueryFlattener = 0x1;
  // Some releases hash a text's bytes whatever its collation, and so would miss an address that is spelled otherwise.
  constexpr unsigned kBloomFilter = 0x80000;
  if (sqlite3_compileoption_used("UNTESTABLE") != 0)
    throw Error("this SQLite was built with SQLITE_UNTESTABLE, with which a query's plan could change its result");
  sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, connection, kQueryFlattener | kBloomFilter);
}

}  // namespace

Connection::Connection() : handle_(nullptr, &sqlite3_close) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK) throw Error(std::string("cannot start SQLite: ") + sqlite3_errstr(status));

  // Without the last, a misspelt name in double quotes would be taken for a string.
  for (const int feature :
       {SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, SQLITE_DBCONFIG_DQS_DML}) {
    sqlite3_db_config(opened, feature, 0, nullptr);
  }
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
  std::array<const char*, 3> kept_modules = {"json_each", "json_tree", nullptr};
  sqlite3_drop_modules(opened, kept_modules.data());
  switch_off_optimisations(opened);
  add_address_collation(opened);
  const auto authorize = [](void* self, int action, const char* first, const char* second, const char*, const char*) {
    return static_cast<Connection*>(self)->allows(action, first, second) ? SQLITE_OK : SQLITE_DENY;
  };
  sqlite3_set_authorizer(opened, authorize, this);
}

void Connection::add(const std::string& name, Table& table) {
  add_table(get(), name, table, opened_);
}

bool Connection::allows(int action, const char* first, const char* second) {
  const std::string_view subject = first != nullptr ? first : "";
  const std::string_view name = second != nullptr ? second : "";
  const auto has_column = [&](const Table* table) {
    return std::ranges::find(table->shape().columns, name, &Column::name) != table->shape().columns.end();
  };
  // SQLite compiles an update of its schema for each table that is declared, and never runs it.
  const bool is_declaring = subject == "sqlite_master" && (action == SQLITE_UPDATE || action == SQLITE_READ);
  if (is_declaring || action == SQLITE_SELECT || action == SQLITE_RECURSIVE) return true;
  if (action == SQLITE_READ) {
    if (name != "ROWID" || std::ranges::any_of(opened_, has_column)) return true;
    refusal_ = "no such column: rows have no rowid or oid, and an object is known by its address";
  } else if (action == SQLITE_FUNCTION) {
    if (name != "load_extension" && name != "fts3_tokenizer") return true;
    refusal_ = std::string(name) + "() is switched off, as nothing can be loaded here";
  } else {
    refusal_ = kOnlyQueries;
  }
  return false;
}

}  // namespace heapreel::sql
