#include "sql/virtual_table.h"

#include <algorithm>
#include <cmath>

#include "sql/scan_plan.h"
#include "sql/sqlite_cells.h"
#include "sql/tables/sql_names.h"

namespace heapreel::sql {
namespace {

struct Registration {
  Table& table;
  std::vector<const Table*>& opened;
};

struct VirtualTable : sqlite3_vtab {
  explicit VirtualTable(Table& source) : sqlite3_vtab{}, table(source) {}

  Table& table;
  std::vector<ScanPlan> plans;
  std::map<std::pair<uint64_t, Cell>, uint64_t> call_numbers;  // By epoch and argument.
};

// Goes through the rows of one epoch after another.
class Cursor : public sqlite3_vtab_cursor {
 public:
  explicit Cursor(VirtualTable& owner) : sqlite3_vtab_cursor{}, owner_(owner), table_(owner.table) {}

  void start(const ScanPlan& plan, sqlite3_value** values) {
    Heap& heap = table_.heap();
    const Table::Shape& shape = table_.shape();
    rows_.reset();
    matches_.clear();
    const bool is_each = plan.ranges_over_epochs && shape.span != Table::Span::kWholeRecording;
    next_epoch_ = is_each ? heap.first_epoch() : heap.anchor().epoch();
    end_epoch_ = (is_each ? heap.last_epoch() : heap.anchor().epoch()) + 1;
    if (shape.span == Table::Span::kState && plan.ranges_over_epochs) heap.remarks().ranges_over_states = true;
    if (shape.argument && !plan.ranges_over_epochs) heap.remarks().without_epoch.insert(shape.name);

    bool has_argument = false;
    for (const ScanPlan::Constraint& constraint : plan.constraints) {
      Cell value = cell_from(*values++);
      if (is_null(value)) end_epoch_ = 0;
      if (constraint.column < epoch_column(table_)) {
        has_argument = true;
        argument_ = std::move(value);
      } else if (constraint.column == epoch_column(table_)) {
        narrow_epochs(constraint.operation, value);
      } else {
        matches_.push_back({own_column(constraint.column), std::move(value)});
      }
    }
    if (shape.argument && !has_argument) {
      throw Error(shape.name + " needs an argument, as in " + shape.name +
                  (shape.argument->is_address ? "(0x7f3a10020)" : "('Config.INSTANCE.timeout')"));
    }
    first_epoch_ = next_epoch_;
    advance();
  }

  void advance() {
    const analysis::Progress& progress = table_.heap().anchor().progress();
    while (!rows_ || !rows_->next()) {
      rows_.reset();
      if (next_epoch_ >= end_epoch_) return;
      if (progress && next_epoch_ > first_epoch_)
        progress("reading states", next_epoch_ - first_epoch_, end_epoch_ - first_epoch_);
      rows_ = table_.rows({next_epoch_++, argument_, matches_});
      ordinal_ = 0;
    }
    ++ordinal_;
  }

  bool is_done() const { return !rows_; }

  Cell cell(int column) {
    const Table::Shape& shape = table_.shape();
    if (column < epoch_column(table_)) return shape.argument->is_address ? Cell(address_in(argument_)) : argument_;
    if (column == epoch_column(table_))
      return count_cell(shape.span == Table::Span::kWholeRecording ? rows_->epoch() : next_epoch_ - 1);
    Cell found = rows_->cell(own_column(column));
    if (std::holds_alternative<Address>(found) && !shape.columns[own_column(column)].is_address)
      table_.heap().remarks().gave_plain_address = true;
    return found;
  }

  // SQLite tells rows apart by this where it merges scans, as for an OR. So it is the same under any constraints.
  uint64_t row_id() {
    const uint64_t epoch = next_epoch_ - 1 - table_.heap().first_epoch();
    if (!table_.shape().argument) return epoch << 40 | rows_->identity().value_or(ordinal_);
    auto& numbers = owner_.call_numbers;
    return numbers.try_emplace({epoch, cell(0)}, numbers.size()).first->second << 32 | ordinal_;
  }

 private:
  size_t own_column(int column) const { return column - epoch_column(table_) - 1; }

  void narrow_epochs(int operation, const Cell& value) {
    const auto* whole = std::get_if<int64_t>(&value);
    const auto* fraction = std::get_if<double>(&value);
    if (whole == nullptr && fraction == nullptr) return;
    const double bound = std::clamp(whole != nullptr ? static_cast<double>(*whole) : *fraction, -1.0, 1e15);
    const auto at_least_0 = [](double epoch) { return static_cast<uint64_t>(std::max(epoch, 0.0)); };
    const uint64_t first_not_below = at_least_0(std::ceil(bound));
    const uint64_t first_above = at_least_0(std::floor(bound) + 1);
    if (operation != SQLITE_INDEX_CONSTRAINT_LT && operation != SQLITE_INDEX_CONSTRAINT_LE)
      next_epoch_ = std::max(next_epoch_, operation == SQLITE_INDEX_CONSTRAINT_GT ? first_above : first_not_below);
    if (operation != SQLITE_INDEX_CONSTRAINT_GT && operation != SQLITE_INDEX_CONSTRAINT_GE)
      end_epoch_ = std::min(end_epoch_, operation == SQLITE_INDEX_CONSTRAINT_LT ? first_not_below : first_above);
  }

  VirtualTable& owner_;
  Table& table_;
  Cell argument_;
  std::vector<Match> matches_;
  uint64_t first_epoch_ = 0;
  uint64_t next_epoch_ = 0;
  uint64_t end_epoch_ = 0;
  std::unique_ptr<Rows> rows_;
  uint64_t ordinal_ = 0;
};

// No exception may pass through SQLite.
template <class Work>
int guarded(sqlite3_vtab* table, const Work& work) {
  try {
    work();
    return SQLITE_OK;
  } catch (const std::exception& error) {
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", error.what());
    return SQLITE_ERROR;
  }
}

std::string declaration_of(const Table& table) {
  const Table::Shape& shape = table.shape();
  const auto declare = [&](const Column& column, bool is_hidden) {
    return quoted_name(has_case_twin(table, column) ? cased_name(column.name) : column.name) +
           (column.is_address ? " text" : " blob") + (is_hidden ? " hidden" : "") +
           (column.is_address ? std::string(" collate ") + kAddressCollation : "");
  };
  std::string text = "create table x(" + (shape.argument ? declare(*shape.argument, true) + ", " : "");
  text += shape.span == Table::Span::kState ? "epoch integer hidden" : "epoch integer";
  for (const Column& column : shape.columns) text += ", " + declare(column, column.is_hidden);
  return text + ")";
}

Cursor& cursor_of(sqlite3_vtab_cursor* cursor) {
  return *static_cast<Cursor*>(cursor);
}

sqlite3_module make_module() {
  sqlite3_module made{};
  made.xConnect = [](sqlite3* connection, void* data, int, const char* const*, sqlite3_vtab** result, char** message) {
    const auto& registration = *static_cast<Registration*>(data);
    const int status = sqlite3_declare_vtab(connection, declaration_of(registration.table).c_str());
    if (status != SQLITE_OK) {
      *message = sqlite3_mprintf("%s", sqlite3_errmsg(connection));
      return status;
    }
    registration.opened.push_back(&registration.table);
    *result = new VirtualTable(registration.table);
    return status;
  };
  made.xDisconnect = [](sqlite3_vtab* table) {
    delete static_cast<VirtualTable*>(table);
    return SQLITE_OK;
  };
  made.xBestIndex = [](sqlite3_vtab* base, sqlite3_index_info* info) {
    auto& table = *static_cast<VirtualTable*>(base);
    std::optional<ScanPlan> plan = plan_scan(table.table, *info);
    if (!plan) return SQLITE_CONSTRAINT;
    info->idxNum = static_cast<int>(table.plans.size());
    table.plans.push_back(std::move(*plan));
    return SQLITE_OK;
  };
  made.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** result) {
    return guarded(table, [&] { *result = new Cursor(*static_cast<VirtualTable*>(table)); });
  };
  made.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete &cursor_of(cursor);
    return SQLITE_OK;
  };
  made.xFilter = [](sqlite3_vtab_cursor* cursor, int plan, const char*, int, sqlite3_value** values) {
    const auto& table = *static_cast<VirtualTable*>(cursor->pVtab);
    return guarded(cursor->pVtab, [&] { cursor_of(cursor).start(table.plans.at(plan), values); });
  };
  made.xNext = [](sqlite3_vtab_cursor* cursor) { return guarded(cursor->pVtab, [&] { cursor_of(cursor).advance(); }); };
  made.xEof = [](sqlite3_vtab_cursor* cursor) { return cursor_of(cursor).is_done() ? 1 : 0; };
  made.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
    // An outer join can ask a cursor that has run out.
    if (cursor_of(cursor).is_done()) return SQLITE_OK;
    return guarded(cursor->pVtab, [&] { set_result(context, cursor_of(cursor).cell(column)); });
  };
  made.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
    return guarded(cursor->pVtab, [&] {
      *id = cursor_of(cursor).is_done() ? -1 : static_cast<sqlite3_int64>(cursor_of(cursor).row_id());
    });
  };
  return made;
}

}  // namespace

bool has_case_twin(const Table& table, const Column& column) {
  return std::ranges::any_of(table.shape().columns, [&](const Column& other) {
    return other.name != column.name && sqlite3_stricmp(other.name.c_str(), column.name.c_str()) == 0;
  });
}

void add_table(sqlite3* connection, const std::string& name, Table& table, std::vector<const Table*>& opened) {
  // Without xCreate, a module is a table of its own name, and nothing has to be written to a schema.
  static const sqlite3_module kModule = make_module();
  sqlite3_create_module_v2(connection, name.c_str(), &kModule, new Registration{table, opened},
                           [](void* data) { delete static_cast<Registration*>(data); });
}

}  // namespace heapreel::sql
