#include "analysis/objects/thrown.h"

#include <algorithm>

#include "hotspot/objects/jdk_object.h"

namespace heapreel::analysis {
namespace {

using hotspot::JdkObject;

std::optional<std::string> text_in(const JdkObject& owner, hotspot::JdkName field) {
  constexpr size_t kLongest = 10'000;
  const JdkObject string = owner.field(field);
  return string ? owner.reader().text(string.object(), kLongest) : std::nullopt;
}

std::vector<StackFrame> stored_trace(const JdkObject& trace) {
  constexpr uint32_t kLongest = 16'384;
  constexpr int64_t kNativeLine = -2;
  std::vector<StackFrame> frames;
  for (uint32_t index = 0; index < std::min(trace.length(), kLongest) && trace.at(index); ++index) {
    const JdkObject element = trace.at(index);
    const int64_t line = element.integer("lineNumber");
    frames.push_back({.class_name = text_in(element, "declaringClass").value_or("?"),
                      .method = text_in(element, "methodName").value_or("?"),
                      .file = text_in(element, "fileName").value_or(""),
                      .line = static_cast<int>(std::max<int64_t>(line, -1)),
                      .tier = line == kNativeLine ? format::Tier::kNative : format::Tier{}});
  }
  return frames;
}

}  // namespace

std::vector<ThrownException> exception_chain(const State& state, Address exception) {
  constexpr size_t kLongest = 16;
  std::vector<ThrownException> chain;
  for (JdkObject each(state.objects(), exception); each && chain.size() < kLongest; each = each.field("cause")) {
    const hotspot::ClassInfo& type = *each.object().type;
    if (!type.extends("java.lang.Throwable") || std::ranges::count(chain, each.address(), &ThrownException::object) > 0)
      break;
    chain.push_back(
        {each.address(), type.name, text_in(each, "detailMessage"), stored_trace(each.field("stackTrace"))});
  }
  return chain;
}

}  // namespace heapreel::analysis
