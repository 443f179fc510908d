#include "sql/result_printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "report/json.h"
#include "report/text.h"

namespace heapreel::sql {
namespace {

// For a cell that is a number.
std::string number_text(const Cell& cell) {
  if (const auto* whole = std::get_if<int64_t>(&cell)) return fmt::to_string(*whole);
  const double number = std::get<double>(cell);
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const std::string digits = fmt::to_string(number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

// The first rows set the widths, and later ones are printed at once.
class TablePrinter final : public ResultPrinter {
 public:
  explicit TablePrinter(const std::vector<std::string>& names) : widths_(names.size()), has_text_(names.size()) {
    std::vector<std::string>& headings = waiting_.emplace_back();
    for (const std::string& name : names) headings.push_back(report::printable(name));
  }

  void add(const std::vector<Cell>& row) override {
    std::vector<std::string>& line = waiting_.emplace_back();
    for (const Cell& cell : row) {
      const auto* text = std::get_if<std::string>(&cell);
      if (text != nullptr && rows_ < kRowsMeasured) has_text_[line.size()] = true;
      line.push_back(text != nullptr ? report::printable(*text) : is_null(cell) ? "NULL" : number_text(cell));
    }
    if (++rows_ >= kRowsMeasured) flush();
  }

  void finish() override {
    flush();
    if (rows_ == 0) fmt::print("No rows.\n");
  }

 private:
  static constexpr uint64_t kRowsMeasured = 1000;
  // One long text should not push every row's next column off the screen.
  static constexpr size_t kWidestColumn = 80;

  static size_t characters_in(const std::string& text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
  }

  void flush() {
    for (size_t column = 0; column < widths_.size() && rows_ <= kRowsMeasured; ++column) {
      for (const auto& line : waiting_)
        widths_[column] = std::max(widths_[column], std::min(characters_in(line[column]), kWidestColumn));
    }
    for (const auto& line : std::exchange(waiting_, {})) {
      std::string text;
      for (size_t column = 0; column < line.size(); ++column) {
        const std::string padding(widths_[column] - std::min(widths_[column], characters_in(line[column])), ' ');
        text += has_text_[column] ? line[column] : padding + line[column];
        if (column + 1 < line.size()) text += has_text_[column] ? padding + "  " : "  ";
      }
      fmt::print("{}\n", text);
    }
  }

  std::vector<size_t> widths_;
  std::vector<bool> has_text_;  // Numbers align to the right.
  std::vector<std::vector<std::string>> waiting_;
  uint64_t rows_ = 0;
};

class JsonPrinter final : public ResultPrinter {
 public:
  // Two columns can have one name, and two keys cannot.
  explicit JsonPrinter(const std::vector<std::string>& names) {
    std::set<std::string> taken(names.begin(), names.end());
    for (const std::string& name : names) {
      std::string key = name;
      const bool is_repeated = std::ranges::find(keys_, name) != keys_.end();
      for (int count = 2; is_repeated && !taken.insert(key).second; ++count) key = fmt::format("{}:{}", name, count);
      keys_.push_back(std::move(key));
    }
  }

  void add(const std::vector<Cell>& row) override {
    report::Json item = report::Json::object();
    for (size_t column = 0; column < row.size(); ++column) item[keys_[column]] = json_of(row[column]);
    array_.add(item);
  }

  void finish() override { array_.finish(); }

 private:
  static report::Json json_of(const Cell& cell) {
    if (const auto* whole = std::get_if<int64_t>(&cell)) return *whole;
    if (const auto* text = std::get_if<std::string>(&cell)) return *text;
    if (is_null(cell)) return {};
    return std::isfinite(std::get<double>(cell)) ? report::Json(std::get<double>(cell))
                                                 : report::Json(number_text(cell));
  }

  std::vector<std::string> keys_;
  report::JsonArrayPrinter array_;
};

class CsvPrinter final : public ResultPrinter {
 public:
  explicit CsvPrinter(const std::vector<std::string>& names) : headings_(names.begin(), names.end()) {}

  void add(const std::vector<Cell>& row) override {
    finish();
    print_line(row);
  }

  // The headings wait, so that a query that fails at once prints nothing.
  void finish() override {
    if (!headings_.empty()) print_line(std::exchange(headings_, {}));
  }

 private:
  static void print_line(const std::vector<Cell>& row) {
    std::string line;
    for (const Cell& cell : row) line += (&cell == row.data() ? "" : ",") + csv_field(cell);
    // Readers skip an empty line.
    fmt::print("{}\n", line.empty() ? "\"\"" : line);
  }

  std::vector<Cell> headings_;
};

}  // namespace

std::string csv_field(const Cell& cell) {
  const auto* text = std::get_if<std::string>(&cell);
  if (text == nullptr) return is_null(cell) ? "" : number_text(cell);
  // A spreadsheet takes what starts so for a formula, quoted or not.
  const size_t start = text->find_first_not_of(" \n");
  const bool looks_like_formula =
      start != std::string::npos && std::string_view("=+-@\t\r").find((*text)[start]) != std::string_view::npos;
  std::string field = looks_like_formula ? "'" : "";
  for (std::string_view rest = *text; !rest.empty();) {
    const size_t plain = std::min(rest.find_first_of("\n\t\""), rest.size());
    field += report::printable(rest.substr(0, plain));
    if (plain < rest.size()) field.append(rest[plain] == '"' ? 2 : 1, rest[plain]);
    rest.remove_prefix(std::min(plain + 1, rest.size()));
  }
  return field.empty() || field.find_first_of(",;\n\t\" ") != std::string::npos ? '"' + field + '"' : field;
}

std::unique_ptr<ResultPrinter> ResultPrinter::create(Format format, const std::vector<std::string>& column_names) {
  if (format == Format::kJson) return std::make_unique<JsonPrinter>(column_names);
  if (format == Format::kCsv) return std::make_unique<CsvPrinter>(column_names);
  return std::make_unique<TablePrinter>(column_names);
}

}  // namespace heapreel::sql
