#include "sql/query_text.h"

#include <algorithm>
#include <array>

#include "sql/tables/sql_names.h"

namespace heapreel::sql {
namespace {

bool is_ascii_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_in_word(char letter) {
  return (letter & 0x80) != 0 || letter == '_' || letter == '$' || is_ascii_digit(letter) ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

Token quoted_token(std::string_view text, size_t start) {
  const char closing = text[start] == '[' ? ']' : text[start];
  Token token{closing == '\'' ? Token::Kind::kString : Token::Kind::kQuotedName, start, start + 1};
  while (token.end < text.size()) {
    const char letter = text[token.end++];
    if (letter == closing) {
      if (closing == ']' || token.end == text.size() || text[token.end] != closing) break;
      ++token.end;
    }
    token.text += letter;
  }
  return token;
}

Token token_at(std::string_view text, size_t start) {
  const char first = text[start];
  if (first == '\'' || first == '"' || first == '`' || first == '[') return quoted_token(text, start);
  size_t end = start + 1;
  while (is_in_word(first) && end < text.size() && is_in_word(text[end])) ++end;
  const Token::Kind kind = is_ascii_digit(first) ? Token::Kind::kNumber
                           : is_in_word(first)   ? Token::Kind::kWord
                                                 : Token::Kind::kSymbol;
  return {kind, start, end, std::string(text.substr(start, end - start))};
}

template <size_t kCount>
bool is_one_of(const Token& token, const std::array<const char*, kCount>& words) {
  return std::ranges::any_of(words, [&](const char* word) { return token.is_word(word); });
}

bool ends_from_clause(const Token& token) {
  return is_one_of(token, std::array{"select", "values", "with", "where", "group", "having", "window", "order", "limit",
                                     "union", "intersect", "except"});
}

void mark_tables(std::vector<Token>& tokens) {
  std::vector<bool> is_in_from = {false};  // For each open parenthesis.
  bool expects_table = false;
  const Token* previous = nullptr;
  for (Token& token : tokens) {
    token.is_table =
        expects_table && (token.is_name() || token.kind == Token::Kind::kString) && !ends_from_clause(token);
    if (token.is_symbol('(')) {
      is_in_from.push_back(expects_table);
    } else {
      if (token.is_symbol(')') && is_in_from.size() > 1) is_in_from.pop_back();
      if (ends_from_clause(token)) is_in_from.back() = false;
      const bool starts_from = token.is_word("from") && (previous == nullptr || !previous->is_word("distinct"));
      if (starts_from) is_in_from.back() = true;
      expects_table = starts_from || (is_in_from.back() && (token.is_word("join") || token.is_symbol(',')));
    }
    previous = &token;
  }
}

bool has_alias(const std::vector<Token>& tokens, size_t table) {
  if (table + 1 == tokens.size()) return false;
  const Token& next = tokens[table + 1];
  if (next.kind == Token::Kind::kSymbol) return next.is_symbol('(');
  return !ends_from_clause(next) &&
         !is_one_of(next, std::array{"join", "on", "using", "natural", "left", "right", "full", "inner", "cross"});
}

}  // namespace

bool Token::is_word(std::string_view word) const {
  return kind == Kind::kWord && text.size() == word.size() && fold_case(text) == word;
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("--")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (rest.starts_with("/*")) {
      at = std::min(text.find("*/", at + 2), text.size() - 2) + 2;
    } else if (std::string_view(" \t\n\f\r").find(rest.front()) != std::string_view::npos) {
      ++at;
    } else {
      at = tokens.emplace_back(token_at(text, at)).end;
    }
  }
  mark_tables(tokens);
  return tokens;
}

Statements split_statements(std::string_view text) {
  Statements statements;
  size_t start = 0;
  bool has_tokens = false;
  for (const Token& token : tokens_of(text)) {
    if (token.is_symbol(';') && has_tokens) statements.whole.emplace_back(text.substr(start, token.start - start));
    has_tokens = !token.is_symbol(';');
    if (!has_tokens) start = token.end;
  }
  // An open comment would swallow a further token.
  const std::string rest(text.substr(start));
  if (has_tokens || tokens_of(rest + "\n;").empty()) statements.rest = rest;
  return statements;
}

std::string with_cased_names(std::string_view text, const std::vector<Token>& tokens,
                             const std::vector<size_t>& chosen) {
  std::string result;
  size_t copied = 0;
  for (const size_t index : chosen) {
    const Token& token = tokens[index];
    result.append(text.substr(copied, token.start - copied)).append(quoted_name(cased_name(token.text)));
    if (token.is_table && !has_alias(tokens, index)) result += " as " + quoted_name(token.text);
    copied = token.end;
  }
  return result.append(text.substr(copied));
}

}  // namespace heapreel::sql
