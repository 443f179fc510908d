#pragma once

// Just enough of SQL's syntax to find statements, and the names in them.

#include <string>
#include <vector>

namespace heapreel::sql {

struct Token {
  enum class Kind : uint8_t { kWord, kQuotedName, kString, kNumber, kSymbol };

  Kind kind{};
  size_t start = 0;
  size_t end = 0;
  std::string text;       // Without its quotes.
  bool is_table = false;  // It stands where FROM takes a table.

  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  bool is_symbol(char symbol) const { return kind == Kind::kSymbol && text.front() == symbol; }
  // `word` is in lower case.
  bool is_word(std::string_view word) const;
};

// Leaves out spaces and comments. A quote or a comment that is not closed runs to the end.
std::vector<Token> tokens_of(std::string_view text);

struct Statements {
  std::vector<std::string> whole;  // Without their semicolons. Empty ones are left out.
  std::string rest;                // After the last semicolon. Empty if that is only spaces and closed comments.
};

Statements split_statements(std::string_view text);

// The statement with cased names for the chosen tokens. A table without an alias gets its old name as one.
std::string with_cased_names(std::string_view text, const std::vector<Token>& tokens,
                             const std::vector<size_t>& chosen);

}  // namespace heapreel::sql
