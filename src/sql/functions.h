#pragma once

#include <sqlite3.h>

#include "sql/path_reader.h"
#include "sql/tables/cell.h"

namespace heapreel::sql {

// get(), field() and the rest. Each gives NULL for a NULL argument, and for an epoch that the recording lacks.
class Functions {
 public:
  // Borrows the heap.
  explicit Functions(Heap& heap);
  ~Functions();

  // The connection borrows this object.
  void add_to(sqlite3* connection);
  static std::vector<std::string> names();

 private:
  using Arguments = std::span<const Cell>;
  struct Definition;
  struct RetainedSizes;
  struct Passage;

  static std::span<const Definition> definitions();
  static void call(sqlite3_context* context, int count, sqlite3_value** values);

  std::optional<uint64_t> epoch_in(const Cell& cell) const;
  // That of the argument at `position`, or STATE if there are fewer. Null if there is no such state.
  std::shared_ptr<OpenState> state_in(Arguments arguments, size_t position);

  Cell get(Arguments arguments);
  Cell address_of(Arguments arguments);
  Cell field(Arguments arguments);
  Cell retained(Arguments arguments);
  Cell follow(Arguments arguments);
  Cell epoch_of(Arguments arguments);

  Heap& heap_;
  PathReader paths_;
  // These are large, so only the newest few are kept.
  std::list<RetainedSizes> retained_;
  std::list<Passage> passages_;
};

}  // namespace heapreel::sql
