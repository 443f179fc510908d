#pragma once

#include <memory>
#include <vector>

#include "sql/tables/cell.h"

namespace heapreel::sql {

enum class Format : uint8_t { kTable, kJson, kCsv };

// Writes a query's rows to stdout as they come. No text in them can drive a terminal or run in a spreadsheet.
class ResultPrinter {
 public:
  static std::unique_ptr<ResultPrinter> create(Format format, const std::vector<std::string>& column_names);
  virtual ~ResultPrinter() = default;

  virtual void add(const std::vector<Cell>& row) = 0;
  virtual void finish() = 0;
};

// One field of a CSV row.
std::string csv_field(const Cell& cell);

}  // namespace heapreel::sql
