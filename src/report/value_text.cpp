#include "report/value_text.h"

#include <fmt/format.h>

#include <cmath>

#include "hotspot/objects/java_text.h"
#include "report/text.h"

namespace heapreel::report {
namespace {

using analysis::ValueView;
using hotspot::Type;
using Kind = ValueView::Kind;

std::string in_quotes(std::string_view text, char quote) {
  std::string escaped;
  for (const char each : text) {
    if (each == quote || each == '\\') escaped += '\\';
    escaped += each;
  }
  return quote + printable(escaped) + quote;
}

std::string primitive_text(hotspot::Value value) {
  if (value.type == Type::kBoolean) return value.bits != 0 ? "true" : "false";
  if (value.type == Type::kChar) return in_quotes(hotspot::utf8_from_utf16(std::u16string(1, value.bits)), '\'');
  if (!value.is_floating()) return fmt::to_string(value.integer());
  const double number = value.floating();
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const std::string digits =
      value.type == Type::kFloat ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string object_text(const ValueView& view) {
  return printable(view.text.empty() ? view.type : view.text) + (view.address ? "@" + to_string(view.address) : "");
}

}  // namespace

std::string brief_text(const ValueView& view) {
  switch (view.kind) {
    case Kind::kNull:
      return "null";
    case Kind::kPrimitive:
      return primitive_text(view.primitive);
    case Kind::kString:
      return in_quotes(view.text, '"') + (view.truncated ? "..." : "");
    case Kind::kName:
      return printable(view.text);
    case Kind::kBroken:
      return to_string(view.address) + " (no object starts there)";
    case Kind::kUnknown:
      return "?";
    case Kind::kHolder:
      return object_text(view) + (view.children.empty() ? " (empty)" : " holding " + brief_text(view.children.front()));
    default:
      return object_text(view) + (view.length ? fmt::format(" (size {})", *view.length) : "");
  }
}

std::string full_text(const ValueView& view, const std::string& indent) {
  if (view.kind == Kind::kHolder && !view.children.empty()) {
    return object_text(view) + " holding " + full_text(view.children.front(), indent);
  }
  std::string text = brief_text(view);
  const std::string inner = indent + "  ";
  if (view.mid_change) text += "\n" + inner + "(in the middle of a change, or damaged: --raw shows its fields)";
  for (const ValueView& field : view.own_fields) {
    text += fmt::format("\n{}{} = {}", inner, printable(field.label), full_text(field, inner));
  }
  for (size_t index = 0; index < view.children.size(); ++index) {
    const std::string label = view.kind == Kind::kFields     ? printable(view.children[index].label)
                              : view.kind == Kind::kSequence ? fmt::format("[{}]", view.start + index)
                                                             : "[" + brief_text(view.children[index++]) + "]";
    text += fmt::format("\n{}{} = {}", inner, label, full_text(view.children[index], inner));
  }
  return view.truncated && view.kind != Kind::kString ? text + "\n" + inner + "... (--limit shows more)" : text;
}

}  // namespace heapreel::report
