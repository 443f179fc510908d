#include "hotspot/objects/plain_order.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/number_text.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::hotspot {
namespace {

using protocol::Literal;

bool is_decimal_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// Gives -1 for a minus, and else 1.
int take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative ? -1 : 1;
}

// 0.DIGITS times a power of ten, with no zero at either end of the digits.
struct Decimal {
  int sign = 0;
  int64_t exponent = 0;
  std::string digits;

  static std::optional<Decimal> parse(std::string_view text) {
    Decimal number{take_sign(text)};
    if (const size_t letter = text.find_first_of("eE"); letter != std::string_view::npos) {
      std::string_view power = text.substr(letter + 1);
      const int64_t sign = take_sign(power);
      const auto size = parse_whole<uint32_t>(power);
      if (!size) return std::nullopt;
      number.exponent = sign * *size;
      text = text.substr(0, letter);
    }
    const size_t point = std::min(text.find('.'), text.size());
    number.digits = std::string(text).erase(point, 1);
    if (number.digits.empty() || !std::ranges::all_of(number.digits, is_decimal_digit)) return std::nullopt;
    const size_t first = number.digits.find_first_not_of('0');
    if (first == std::string::npos) return Decimal{};
    number.exponent += static_cast<int64_t>(point) - static_cast<int64_t>(first);
    number.digits = number.digits.substr(first, number.digits.find_last_not_of('0') + 1 - first);
    return number;
  }

  std::strong_ordering operator<=>(const Decimal& other) const {
    if (sign != other.sign) return sign <=> other.sign;
    const auto by_size = std::tie(exponent, digits) <=> std::tie(other.exponent, other.digits);
    return sign < 0 ? 0 <=> by_size : by_size;
  }
};

std::optional<std::partial_ordering> compare_number(std::string_view text, const Literal& literal) {
  const bool is_number = literal.kind == Literal::Kind::kInteger || literal.kind == Literal::Kind::kFraction;
  if (!is_number && literal.kind != Literal::Kind::kString) return std::nullopt;
  auto theirs = Decimal::parse(utf8_from_utf16(literal.units));
  if (!theirs && is_number) {
    if (!std::isfinite(literal.number)) return 0 <=> literal.number;
    std::array<char, 64> shortest{};
    theirs = Decimal::parse({shortest.data(), std::to_chars(shortest.begin(), shortest.end(), literal.number).ptr});
  }
  const auto ours = Decimal::parse(text);
  return ours && theirs ? std::optional<std::partial_ordering>(*ours <=> *theirs) : std::nullopt;
}

// With the zeros that its text leaves out, a date or a time sorts as text. Nothing if it is not of that pattern.
std::optional<std::string> filled_out(std::string_view text, std::string_view pattern) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  const auto fits = [](char letter, char model) { return model == '0' ? is_decimal_digit(letter) : letter == model; };
  if (text.size() > pattern.size() || !std::equal(text.begin(), text.end(), pattern.begin(), fits)) return std::nullopt;
  const bool ends_a_part = text.size() > pattern.find('.') || pattern[text.size()] != '0';
  const bool has_enough = text.size() >= std::min(pattern.find('T'), pattern.rfind(':'));
  return ends_a_part && has_enough ? std::optional(std::string(text).append(pattern.substr(text.size())))
                                   : std::nullopt;
}

std::partial_ordering compare_token(std::string_view ours, std::string_view theirs) {
  if (ours == theirs) return std::partial_ordering::equivalent;
  for (const std::string_view pattern : {"0000-00-00T00:00:00.000000000", "00:00:00.000000000"}) {
    const auto their_key = filled_out(theirs, pattern);
    if (!their_key || ours.ends_with('Z') != theirs.ends_with('Z')) continue;
    if (const auto our_key = filled_out(ours, pattern)) return *our_key <=> *their_key;
    // A year with a sign, as in Instant.MAX, lies outside all those of four digits.
    const bool has_signed_year = pattern.find('T') != std::string_view::npos && std::ranges::count(ours, '-') >= 2;
    if (has_signed_year && ours.starts_with('+')) return std::partial_ordering::greater;
    if (has_signed_year && ours.starts_with('-') && !ours.starts_with("--")) return std::partial_ordering::less;
  }
  return std::partial_ordering::unordered;
}

}  // namespace

std::optional<std::partial_ordering> compare_plain(const PlainValue& value, const Literal& literal) {
  if (value.form == PlainValue::Form::kNumber) return compare_number(value.text, literal);
  if (value.form != PlainValue::Form::kToken || literal.kind != Literal::Kind::kString) return std::nullopt;
  return compare_token(value.text, utf8_from_utf16(literal.units));
}

}  // namespace heapreel::hotspot
