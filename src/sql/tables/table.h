#pragma once

// What a table is, without SQLite.

#include <span>

#include "sql/tables/cell.h"
#include "sql/tables/heap.h"

namespace heapreel::sql {

struct Column {
  std::string name;
  bool is_address = false;  // It then equals an address that is typed as a number, too.
  bool is_hidden = false;   // From `*`.
};

// A column's number in Table::columns, and what a query wants it to equal.
struct Match {
  size_t column = 0;
  Cell value;
};

struct Request {
  uint64_t epoch = 0;
  Cell argument;
  // A table may use these to leave rows out. SQLite tests them again, so it may also ignore them.
  std::span<const Match> matches;
};

class Rows {
 public:
  virtual ~Rows() = default;

  // To the next row, or at first to the first. False at the end.
  virtual bool next() = 0;
  virtual Cell cell(size_t column) = 0;
  // For rows that a match can leave out: a number below 2^40 that is this one's alone in its epoch.
  virtual std::optional<uint64_t> identity() const { return std::nullopt; }
  // For Table::Span::kWholeRecording.
  virtual uint64_t epoch() const { return 0; }
};

class Table {
 public:
  enum class Span : uint8_t {
    kState,           // `epoch` is hidden. The table has STATE's rows, or every state's if the query names it.
    kEachEpoch,       // A log, which is read an epoch at a time.
    kWholeRecording,  // One that can only be read from its start.
  };

  struct Shape {
    std::string name;
    std::vector<Column> columns;  // Without `epoch` and the argument.
    Span span = Span::kState;
    double rows = 100;  // About how many in an epoch, for the planner.
    std::optional<Column> argument;
    bool uses_matches = false;
  };

  Table(Heap& heap, Shape shape) : heap_(heap), shape_(std::move(shape)) {}
  virtual ~Table() = default;

  Heap& heap() const { return heap_; }
  const Shape& shape() const { return shape_; }
  // Null if there are none.
  virtual std::unique_ptr<Rows> rows(const Request& request) = 0;

 private:
  Heap& heap_;
  Shape shape_;
};

// Rows that are few enough to be made at once.
class ListedRows final : public Rows {
 public:
  using List = std::vector<std::vector<Cell>>;

  // The list is one of the state's memos.
  ListedRows(std::shared_ptr<OpenState> state, const List& list) : state_(std::move(state)), list_(list) {}

  bool next() override { return passed_++ < list_.size(); }
  Cell cell(size_t column) override { return list_[passed_ - 1].at(column); }

 private:
  std::shared_ptr<OpenState> state_;
  const List& list_;
  size_t passed_ = 0;
};

std::unique_ptr<Table> states_table(Heap& heap);
std::unique_ptr<Table> classes_table(Heap& heap);
std::unique_ptr<Table> objects_table(Heap& heap);
std::unique_ptr<Table> threads_table(Heap& heap);
std::unique_ptr<Table> frames_table(Heap& heap);
std::unique_ptr<Table> stores_table(Heap& heap);
std::unique_ptr<Table> entries_table(Heap& heap);
std::unique_ptr<Table> refs_table(Heap& heap);
std::unique_ptr<Table> history_table(Heap& heap);

}  // namespace heapreel::sql
