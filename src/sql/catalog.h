#pragma once

#include "sql/tables/table.h"

namespace heapreel::sql {

// The tables of a session. That of a class is made when a query first names it.
class Catalog {
 public:
  // Borrows the heap.
  explicit Catalog(Heap& heap);

  Heap& heap() const { return heap_; }
  const std::vector<std::unique_ptr<Table>>& fixed_tables() const { return fixed_; }

  // For a class as `objects` takes it, or failing that in another case. A "+" after it takes in its subclasses. The
  // class may be loaded in any state. Throws Error.
  Table& class_table(const std::string& typed);
  // Whether that finds a class without ignoring case. With `in_full`, also without leaving out its package.
  bool names_class(const std::string& typed, bool in_full) const;

 private:
  [[noreturn]] void refuse(const std::string& typed) const;

  Heap& heap_;
  std::vector<std::unique_ptr<Table>> fixed_;
  std::map<std::string, std::unique_ptr<Table>> of_classes_;  // By full name.
};

}  // namespace heapreel::sql
