#include "protocol/path_syntax.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/number_text.h"
#include "base/utf16.h"

namespace heapreel::protocol {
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

  // Whether a name or an address comes next, and a step after it.
  bool is_at_path() const {
    const size_t end = rest_.find_first_of(".[]<>=! \"'");
    const bool has_step = end != 0 && end != std::string_view::npos && (rest_[end] == '.' || rest_[end] == '[');
    return has_step && (rest_.starts_with("0x") || rest_.find_first_of("+-0123456789") != 0);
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
    throw Error(std::string("bad ") + what_ + " '" + std::string(text_) + "': expected " + std::string(expected) +
                (rest_.empty() ? " at the end" : " at '" + std::string(rest_) + "'"));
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
    if (!numeric) return {Literal::Kind::kName, 0, utf16_from_modified_utf8(text)};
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
        units += utf16_from_modified_utf8(word(quote + "\\", "a closing quote"));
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

bool names_class(std::string_view typed, std::string_view class_name) {
  if (typed.empty() || typed.size() > class_name.size()) return false;
  const size_t start = class_name.size() - typed.size();
  if (start > 0 && class_name[start - 1] != '.') return false;
  return std::equal(typed.begin(), typed.end(), class_name.begin() + start,
                    [](char given, char actual) { return given == actual || (given == '.' && actual == '$'); });
}

std::vector<int32_t> Literal::hash_codes() const {
  if (kind == Kind::kNull) return {0};
  if (kind == Kind::kString) {
    uint32_t hash = 0;
    for (const char16_t unit : units) hash = hash * 31 + unit;
    return {static_cast<int32_t>(hash)};
  }
  if (kind == Kind::kBoolean) return {number != 0 ? 1231 : 1237};
  if ((kind != Kind::kInteger && kind != Kind::kCharacter) || number < INT64_MIN || number > INT64_MAX) return {};
  const auto whole = static_cast<int64_t>(number);
  return {static_cast<int32_t>(whole), static_cast<int32_t>(whole ^ whole >> 32)};
}

WatchPath WatchPath::parse(std::string_view text) {
  const auto fail = [&](const std::string& why) { return Error("cannot watch '" + std::string(text) + "': " + why); };
  if (text.size() > kMaxLength) throw Error("a watched path may be " + std::to_string(kMaxLength) + " bytes long");
  WatchPath watch;
  const size_t bracket = text.rfind('[');
  const size_t dots = text.ends_with(']') ? text.find("..", bracket) : std::string_view::npos;
  const auto first = dots == std::string_view::npos
                         ? std::nullopt
                         : parse_whole<uint32_t>(text.substr(bracket + 1, dots - bracket - 1));
  if (first) {
    const auto last = parse_whole<uint32_t>(text.substr(dots + 2, text.size() - dots - 3));
    if (!last || *last < *first) throw fail("a range gives its first and its last index, as in [0..9]");
    if (*last - *first >= kMaxElements) throw fail("a range may hold " + std::to_string(kMaxElements) + " elements");
    watch.elements = *last - *first + 1;
  }
  watch.path = Path::parse(first ? std::string(text.substr(0, dots)) + "]" : std::string(text));
  if (watch.path.address) throw fail("addresses differ from run to run, so start at a static field");
  if (watch.path.steps.size() < 2 || watch.path.steps[1].field.empty()) {
    throw fail("start with a class and a static field, as in Config.INSTANCE.timeout");
  }
  for (const PathStep& step : watch.path.steps) {
    if (!step.field.empty()) continue;
    if (step.index.kind == Literal::Kind::kFraction || watch.path.text.compare(step.start, 3, "[0x") == 0) {
      throw fail("a key must be a string, a whole number, a character, a boolean, an enum constant or null");
    }
  }
  return watch;
}

Path Path::parse(std::string_view text) {
  Parser parser(text, "path");
  Path path = parser.path();
  parser.finish();
  return path;
}

PathComparison PathComparison::parse(std::string_view text) {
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
  parser.skip_spaces();
  PathComparison parsed{std::move(comparison)};
  if (parser.is_at_path()) {
    parsed.other = parser.path();
  } else {
    parsed.comparison.literal = parser.literal();
  }
  parser.finish();
  return parsed;
}

Comparison Comparison::parse(std::string_view text) {
  PathComparison parsed = PathComparison::parse(text);
  if (parsed.other) {
    throw Error("bad comparison '" + std::string(text) + "': here the right side must be a value, and " +
                parsed.other->text + " is a path. Write an enum constant without its class");
  }
  return std::move(parsed.comparison);
}

}  // namespace heapreel::protocol
