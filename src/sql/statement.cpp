#include "sql/statement.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/objects/names.h"
#include "sql/interruption.h"
#include "sql/query_text.h"
#include "sql/sqlite_cells.h"
#include "sql/tables/sql_names.h"
#include "sql/virtual_table.h"

namespace heapreel::sql {
namespace {

constexpr const char* kQuoteClasses = "; a class with its package needs double quotes, as in \"java.util.HashMap\"";

std::optional<std::string> after_prefix(const std::string& text, std::string_view prefix) {
  return text.starts_with(prefix) ? std::optional(text.substr(prefix.size())) : std::nullopt;
}

// As SQLite spells it in a message: with its table, if the query gives one.
std::string qualified_name(const std::vector<Token>& tokens, size_t index) {
  const bool is_qualified = index >= 2 && tokens[index - 1].is_symbol('.');
  return (is_qualified ? qualified_name(tokens, index - 2) + "." : "") + tokens[index].text;
}

std::string column_hint(const std::vector<const Table*>& tables, const Token& token) {
  constexpr size_t kNamesShown = 20;
  std::vector<std::string> names;
  for (const Table* table : tables) {
    for (const Column& column : table->shape().columns) {
      if (std::ranges::find(names, column.name) == names.end()) names.push_back(column.name);
    }
  }
  if (!names.empty()) names.emplace_back("epoch");
  if (std::ranges::find(names, token.text) != names.end()) return "";
  std::string hint = analysis::suggest(token.text, names);
  if (hint.empty() && !names.empty()) {
    hint = fmt::format("; there are {}{}", fmt::join(std::span(names).first(std::min(names.size(), kNamesShown)), ", "),
                       names.size() > kNamesShown ? " and more" : "");
  }
  return (token.kind == Token::Kind::kQuotedName ? " (a text needs single quotes)" : "") + hint;
}

}  // namespace

Statement::Statement(Catalog& catalog, Functions& functions, std::string text)
    : catalog_(catalog), text_(std::move(text)), compiled_(nullptr, &sqlite3_finalize) {
  const std::vector<Token> tokens = tokens_of(text_);
  const auto starts_with = [&](const char* word) { return !tokens.empty() && tokens.front().is_word(word); };
  if (std::ranges::none_of(std::array{"select", "with", "values", "explain"}, starts_with)) throw Error(kOnlyQueries);
  if (text_.find('\0') != std::string::npos) throw Error("a query cannot hold a NUL byte");

  constexpr int kStepsPerCheck = 10'000;
  sqlite3_progress_handler(
      connection_.get(), kStepsPerCheck, [](void*) { return is_interrupted() ? 1 : 0; }, nullptr);
  functions.add_to(connection_.get());
  for (const auto& table : catalog.fixed_tables()) connection_.add(table->shape().name, *table);
  separate_table_twins();

  // A heap has too many classes to declare them all, so each is added when SQLite misses it.
  sqlite3_stmt* compiled = nullptr;
  while (sqlite3_prepare_v2(connection_.get(), text_.c_str(), -1, &compiled, nullptr) != SQLITE_OK)
    repair(sqlite3_errmsg(connection_.get()));
  compiled_.reset(compiled);
  if (sqlite3_stmt_readonly(compiled) == 0) throw Error(kOnlyQueries);
  if (sqlite3_bind_parameter_count(compiled) > 0)
    throw Error("a query cannot have parameters, such as ? or $x: put a name that starts with $ in double quotes");
}

// SQLite would take the classes a and A for one table, and the class Stores for `stores`.
void Statement::separate_table_twins() {
  const std::vector<Token> tokens = tokens_of(text_);
  std::vector<size_t> chosen;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const std::string& name = tokens[index].text;
    if (!tokens[index].is_table) continue;
    const std::string folded = fold_case(name);
    const auto is_fixed_twin = [&](const auto& table) { return table->shape().name == folded; };
    const auto is_twin = [&](const Token& other) {
      return other.is_table && other.text != name && fold_case(other.text) == folded;
    };
    const bool is_fixed = std::ranges::any_of(catalog_.fixed_tables(), is_fixed_twin);
    if ((is_fixed ? name != folded : std::ranges::any_of(tokens, is_twin)) && catalog_.names_class(name, is_fixed))
      chosen.push_back(index);
  }
  text_ = with_cased_names(text_, tokens, chosen);
}

// Returns if the statement is worth compiling again.
void Statement::repair(const std::string& complaint) {
  if (!connection_.refusal().empty()) fail();
  if (const auto table = after_prefix(complaint, "no such table: ")) return add_class_table(*table);
  if (const auto column = after_prefix(complaint, "no such column: ")) return respell_column(*column);
  if (const auto function = after_prefix(complaint, "no such function: "))
    throw Error(complaint + analysis::suggest(*function, Functions::names()));
  if (const auto near = after_prefix(complaint, "near \""))
    throw Error(without_case_tails(complaint) + syntax_hint(near->substr(0, near->rfind('"'))));
  fail();
}

void Statement::add_class_table(const std::string& name) {
  // Unquoted, shop.Item is the table Item of the schema shop.
  if (!added_.insert(name).second) throw Error("no such table: " + without_case_tails(name) + kQuoteClasses);
  connection_.add(name, catalog_.class_table(without_case_tails(name)));
}

// A column that has a twin in another case is found only under its cased name.
void Statement::respell_column(std::string name) {
  // Newer releases quote the name, and add a guess.
  if (const size_t guess = name.find("\" - should this be"); guess != std::string::npos)
    name = name.substr(1, guess - 1);
  const std::vector<Token> tokens = tokens_of(text_);
  std::vector<size_t> uses;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const bool goes_on =
        index + 1 < tokens.size() && (tokens[index + 1].is_symbol('.') || tokens[index + 1].is_symbol('('));
    if (tokens[index].is_name() && !tokens[index].is_table && !goes_on && qualified_name(tokens, index) == name)
      uses.push_back(index);
  }
  const std::string complaint = "no such column: " + without_case_tails(name);
  if (uses.empty()) throw Error(complaint);
  const Token& token = tokens[uses.front()];
  for (const Table* table : connection_.opened()) {
    const auto column = std::ranges::find(table->shape().columns, token.text, &Column::name);
    if (column == table->shape().columns.end() || !has_case_twin(*table, *column)) continue;
    text_ = with_cased_names(text_, tokens, uses);
    return;
  }
  throw Error(complaint + column_hint(connection_.opened(), token));
}

std::string Statement::syntax_hint(const std::string& near) const {
  if (near == ".") return kQuoteClasses;
  if (sqlite3_keyword_check(near.data(), static_cast<int>(near.size())) == 0) return "";
  const auto has_name = [&](const hotspot::ClassInfo& type) {
    return protocol::names_class(near, type.name) || type.instance_field(near) != nullptr;
  };
  if (catalog_.heap().anchor().classes().select(has_name).empty()) return "";
  return "; if that is a class or a field, put it in double quotes, as SQL has such a keyword";
}

void Statement::fail() const {
  check_interruption();
  if (!connection_.refusal().empty()) throw Error(connection_.refusal());
  throw Error(without_case_tails(sqlite3_errmsg(connection_.get())));
}

std::vector<std::string> Statement::column_names() const {
  std::vector<std::string> names(sqlite3_column_count(compiled_.get()));
  for (size_t column = 0; column < names.size(); ++column)
    names[column] = without_case_tails(sqlite3_column_name(compiled_.get(), static_cast<int>(column)));
  return names;
}

bool Statement::next(std::vector<Cell>& row) {
  check_interruption();
  const int status = sqlite3_step(compiled_.get());
  if (status == SQLITE_DONE) return false;
  if (status != SQLITE_ROW) fail();
  row.resize(sqlite3_column_count(compiled_.get()));
  for (size_t column = 0; column < row.size(); ++column)
    row[column] = cell_from(sqlite3_column_value(compiled_.get(), static_cast<int>(column)));
  return true;
}

}  // namespace heapreel::sql
