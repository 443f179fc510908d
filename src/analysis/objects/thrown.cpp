#include "analysis/objects/thrown.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

constexpr size_t kMostChained = 16;
constexpr size_t kLongestMessage = 10'000;
constexpr uint32_t kLongestTrace = 16'384;

// Throwable's own fields come first, before any of the same name in a subclass.
std::optional<hotspot::Object> inherited_field(const hotspot::ObjectReader& reader, const hotspot::Object& object,
                                               std::string_view name) {
  const auto& fields = object.type->reference_fields;
  const auto field = std::ranges::find_if(fields, [&](const auto* each) { return each->name == name; });
  if (field == fields.end()) return std::nullopt;
  return reader.object_at(
      reader.read(hotspot::ObjectReader::slot_of(object.address, **field)).value_or(hotspot::Value{}).address());
}

std::optional<std::string> text_field(const hotspot::ObjectReader& reader, const hotspot::Object& object,
                                      std::string_view name) {
  const auto string = inherited_field(reader, object, name);
  return string ? reader.text(*string, kLongestMessage) : std::nullopt;
}

std::vector<StackFrame> stored_trace(const hotspot::ObjectReader& reader, const hotspot::Object& exception) {
  constexpr int64_t kNativeLine = -2;
  std::vector<StackFrame> frames;
  const auto trace = inherited_field(reader, exception, "stackTrace");
  for (uint32_t index = 0; trace && index < std::min(trace->length, kLongestTrace); ++index) {
    const auto element =
        reader.object_at(reader.read(reader.element(*trace, index)).value_or(hotspot::Value{}).address());
    if (!element) break;
    const int64_t line = reader.integer_field(*element, "lineNumber");
    frames.push_back({.class_name = text_field(reader, *element, "declaringClass").value_or("?"),
                      .method = text_field(reader, *element, "methodName").value_or("?"),
                      .file = text_field(reader, *element, "fileName").value_or(""),
                      .line = static_cast<int>(std::max<int64_t>(line, -1)),
                      .tier = line == kNativeLine ? format::Tier::kNative : format::Tier{}});
  }
  return frames;
}

}  // namespace

std::vector<ThrownException> exception_chain(const State& state, Address exception) {
  const hotspot::ObjectReader& reader = state.objects();
  std::vector<ThrownException> chain;
  for (auto each = reader.object_at(exception);
       each && each->type->extends("java.lang.Throwable") && chain.size() < kMostChained &&
       std::ranges::count(chain, each->address, &ThrownException::object) == 0;
       each = inherited_field(reader, *each, "cause")) {
    chain.push_back(
        {each->address, each->type->name, text_field(reader, *each, "detailMessage"), stored_trace(reader, *each)});
  }
  return chain;
}

}  // namespace heapreel::analysis
