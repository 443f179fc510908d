#include "hotspot/objects/value_texts.h"

#include <fmt/format.h>

namespace heapreel::hotspot {
namespace {

// About 39,000 digits. The work grows with the square, so a longer number shows its fields.
constexpr uint32_t kMaxMagnitudeWords = 4096;

// `words` are in base 2^32, highest first.
std::string decimal_digits(std::span<const uint32_t> words) {
  constexpr uint64_t kBillion = 1'000'000'000;
  std::vector<uint32_t> groups = {0};  // Of nine digits, lowest first.
  for (uint64_t carry : words) {
    for (uint32_t& group : groups) {
      carry += uint64_t{group} << 32;
      group = carry % kBillion;
      carry /= kBillion;
    }
    for (; carry != 0; carry /= kBillion) groups.push_back(carry % kBillion);
  }
  return fmt::format("{}{:09}", groups.back(), fmt::join(groups.rbegin() + 1, groups.rend(), ""));
}

}  // namespace

std::optional<std::string> big_integer_text(const JdkObject& number) {
  const JdkObject magnitude = number.field("mag");
  const int64_t sign = number.integer("signum");
  if (!magnitude.is_array_of(Type::kInt) || magnitude.length() > kMaxMagnitudeWords) return std::nullopt;
  if (sign < -1 || sign > 1 || (sign == 0) != (magnitude.length() == 0)) return std::nullopt;
  std::vector<uint32_t> words;
  for (uint32_t index = 0; index < magnitude.length(); ++index) {
    const Value word = magnitude.value_at(index);
    if (word.is_reference()) return std::nullopt;
    words.push_back(word.bits);
  }
  return (sign < 0 ? "-" : "") + decimal_digits(words);
}

std::optional<std::string> big_decimal_text(const JdkObject& number) {
  const int64_t compact = number.integer("intCompact");
  auto unscaled = compact != INT64_MIN ? fmt::to_string(compact) : big_integer_text(number.field("intVal"));
  const int64_t scale = static_cast<int32_t>(number.integer("scale"));
  if (!unscaled || scale == 0) return unscaled;

  const std::string sign = unscaled->starts_with('-') ? "-" : "";
  std::string digits = unscaled->substr(sign.size());
  const int64_t exponent = std::ssize(digits) - 1 - scale;
  constexpr int64_t kLowestPlainExponent = -6;
  if (scale < 0 || exponent < kLowestPlainExponent) {
    if (digits.size() > 1) digits.insert(1, ".");
    return fmt::format("{}{}E{:+}", sign, digits, exponent);
  }
  if (exponent < 0) digits.insert(0, -exponent, '0');
  return sign + digits.insert(digits.size() - scale, ".");
}

std::optional<std::string> uuid_text(const JdkObject& uuid) {
  std::string text = fmt::format("{:016x}{:016x}", uuid.value("mostSigBits").bits, uuid.value("leastSigBits").bits);
  for (const size_t dash : {8, 13, 18, 23}) text.insert(dash, "-");
  return text;
}

}  // namespace heapreel::hotspot
