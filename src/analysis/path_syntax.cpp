#include "analysis/path_syntax.h"

#include <fmt/format.h>

#include <charconv>

#include "analysis/operands.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

class Parser {
 public:
  Parser(std::string_view text, const char* what) : text_(text), rest_(text), what_(what) {}

  Path path() {
    skip_spaces();
    const char* const start = rest_.data();
    Path path;
    const std::string first = name();
    if (first.starts_with("0x")) {
      path.address = Address(parse_number(first, "address"));
    } else {
      path.steps.push_back({first});
    }
    for (size_t at = rest_.data() - start;; at = rest_.data() - start) {
      if (take(".")) {
        path.steps.push_back({.field = name(), .start = at});
      } else if (take("[")) {
        path.steps.push_back({.index = literal(), .start = at});
        if (!take("]")) fail("']'");
      } else {
        path.text.assign(start, at);
        return path;
      }
    }
  }

  Literal literal() {
    skip_spaces();
    Literal literal = rest_.starts_with('"') || rest_.starts_with('\'') ? quoted() : unquoted();
    skip_spaces();
    return literal;
  }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  void finish() {
    skip_spaces();
    if (!rest_.empty()) fail("nothing more");
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw Error(fmt::format("bad {} '{}': expected {} {}", what_, text_, expected,
                            rest_.empty() ? "at the end" : fmt::format("at '{}'", rest_)));
  }

 private:
  std::string word(std::string_view delimiters, std::string_view expected) {
    std::string taken(rest_.substr(0, rest_.find_first_of(delimiters)));
    if (taken.empty()) fail(expected);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string name() { return word(".[]<>=! \"'", "a name"); }

  Literal unquoted() {
    const std::string text = word("[]<>=! \"'", "a value");
    if (text == "null") return {};
    if (text == "true" || text == "false") return {Literal::Kind::kBoolean, text == "true" ? 1.0L : 0.0L};
    char* end = nullptr;
    const long double number = std::strtold(text.c_str(), &end);
    const bool numeric = text.find_first_of("+-.0123456789") == 0 || text == "NaN" || text == "Infinity";
    if (!numeric) return {Literal::Kind::kName, 0, hotspot::utf16_from_modified_utf8(text)};
    if (*end != '\0') fail("a number before this point,");
    const bool whole = text.starts_with("0x") || text.find_first_not_of("+-0123456789") == std::string::npos;
    return {whole ? Literal::Kind::kInteger : Literal::Kind::kFraction, number};
  }

  char16_t escape() {
    uint16_t unit = 0;
    if (take("u")) {
      const std::string_view digits = rest_.substr(0, 4);
      if (std::from_chars(digits.begin(), digits.end(), unit, 16).ptr != digits.begin() + 4) fail("four hex digits");
      rest_.remove_prefix(4);
      return unit;
    }
    for (const auto& [letter, meaning] :
         {std::pair("n", '\n'), {"t", '\t'}, {"r", '\r'}, {"\\", '\\'}, {"\"", '"'}, {"'", '\''}}) {
      if (take(letter)) return meaning;
    }
    fail("one of ntru\\\"' after a backslash");
  }

  Literal quoted() {
    const std::string quote(rest_.substr(0, 1));
    take(quote);
    std::u16string units;
    while (!take(quote)) {
      if (take("\\")) {
        units += escape();
      } else {
        units += hotspot::utf16_from_modified_utf8(word(quote + "\\", "a closing quote"));
      }
    }
    if (quote == "'" && units.size() == 1)
      return {Literal::Kind::kCharacter, static_cast<long double>(units[0]), units};
    return {Literal::Kind::kString, 0, units};
  }

  std::string_view text_;
  std::string_view rest_;
  const char* what_;
};

}  // namespace

Path Path::parse(std::string_view text) {
  Parser parser(text, "path");
  Path path = parser.path();
  parser.finish();
  return path;
}

Comparison Comparison::parse(std::string_view text) {
  Parser parser(text, "comparison");
  Comparison comparison{parser.path()};
  parser.skip_spaces();
  if (parser.take("!=")) {
    comparison.if_less = comparison.if_greater = true;
  } else if (parser.take("==")) {
    comparison.if_equal = true;
  } else {
    comparison.if_less = parser.take("<");
    comparison.if_greater = !comparison.if_less && parser.take(">");
    if (!comparison.if_less && !comparison.if_greater) parser.fail("one of == != < <= > >=");
    comparison.if_equal = parser.take("=");
  }
  comparison.literal = parser.literal();
  parser.finish();
  return comparison;
}

}  // namespace heapreel::analysis
