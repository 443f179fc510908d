#include "report/value_json.h"

#include <cmath>

#include "hotspot/objects/java_text.h"
#include "report/value_text.h"

namespace heapreel::report {
namespace {

using analysis::ValueView;
using hotspot::Type;
using Kind = ValueView::Kind;

Json primitive_json(const ValueView& view) {
  const hotspot::Value value = view.primitive;
  if (value.type == Type::kBoolean) return value.bits != 0;
  if (value.type == Type::kChar) return hotspot::utf8_from_utf16(std::u16string(1, value.bits));
  if (!value.is_floating()) return value.integer();
  // Through its text, so that the float 0.1 stays 0.1. JSON has no number for NaN and the infinities.
  const std::string text = brief_text(view);
  return std::isfinite(value.floating()) ? Json(std::strtod(text.c_str(), nullptr)) : Json(text);
}

Json value_json(const ValueView& view);

// Inside an object, what needs no type and address to be understood stands bare.
Json child_json(const ValueView& view) {
  const bool bare = view.kind == Kind::kNull || view.kind == Kind::kPrimitive || view.kind == Kind::kName ||
                    (view.kind == Kind::kString && !view.truncated);
  return bare ? value_json(view) : to_json(view);
}

Json value_json(const ValueView& view) {
  Json contents = view.kind == Kind::kFields ? Json::object() : Json::array();
  switch (view.kind) {
    case Kind::kNull:
    case Kind::kUnknown:
      return {};
    case Kind::kPrimitive:
      return primitive_json(view);
    case Kind::kString:
    case Kind::kName:
      return view.text;
    case Kind::kBroken:
    case Kind::kUnopened:
      return to_string(view.address);
    case Kind::kHolder:
      return view.children.empty() ? Json() : child_json(view.children.front());
    case Kind::kFields:
      for (const ValueView& child : view.children) contents[child.label] = child_json(child);
      break;
    case Kind::kSequence:
      for (const ValueView& child : view.children) contents.push_back(child_json(child));
      break;
    case Kind::kMap:
      for (size_t index = 0; index < view.children.size(); index += 2) {
        contents.push_back(
            {{"key", child_json(view.children[index])}, {"value", child_json(view.children[index + 1])}});
      }
      break;
  }
  return contents;
}

}  // namespace

Json to_json(const ValueView& view) {
  Json item = {{"type", view.type}, {"value", value_json(view)}};
  if (view.address) item["address"] = to_string(view.address);
  if (view.length) item["length"] = *view.length;
  if (view.truncated) item["truncated"] = true;
  if (view.mid_change) item["mid_change"] = true;
  for (const ValueView& field : view.own_fields) item["fields"][field.label] = child_json(field);
  if (view.kind == Kind::kBroken) item["broken"] = true;
  if (view.kind == Kind::kUnknown) item["unknown"] = true;
  return item;
}

}  // namespace heapreel::report
