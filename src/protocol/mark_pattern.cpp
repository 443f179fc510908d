#include "protocol/mark_pattern.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "protocol/trace_pattern.h"

namespace heapreel::protocol {
namespace {

bool is_dotted_name(std::string_view name) {
  return !name.empty() && !name.starts_with('.') && !name.ends_with('.') && name.find("..") == std::string::npos &&
         name.find_first_of(" \t\r\n,;:*[]()<>=!'\"") == std::string::npos;
}

MarkPattern with_dots(std::string_view typed, const char* option) {
  if (typed.size() > TracePattern::kMaxLength)
    throw Error(std::string(option) + " takes at most " + std::to_string(TracePattern::kMaxLength) + " bytes");
  return {std::string(trimmed(typed)), dotted_as_typed(typed)};
}

}  // namespace

MarkPattern MarkPattern::parse_exception(std::string_view typed) {
  MarkPattern pattern = with_dots(typed, "--mark-on-throw");
  if (pattern.class_name.ends_with(".class")) pattern.class_name.erase(pattern.class_name.rfind('.'));
  if (is_dotted_name(pattern.class_name)) return pattern;
  throw Error("cannot mark on a throw of '" + pattern.typed +
              "': give one class, as in IllegalStateException; Throwable takes in all");
}

MarkPattern MarkPattern::parse_method(std::string_view typed) {
  MarkPattern pattern = with_dots(typed, "--mark-at");
  std::string& name = pattern.class_name;
  if (const size_t colons = name.find("::"); colons != std::string::npos) name.replace(colons, 2, ".");
  if (name.ends_with("()")) name.resize(name.size() - 2);
  const auto fail = [&](const char* why) { return Error("cannot mark at '" + pattern.typed + "': " + why); };
  if (name.find('(') != std::string::npos) throw fail("leave out the parameters; all methods of the name are marked");
  if (const size_t dot = name.rfind('.'); dot != std::string::npos) {
    pattern.method = name.substr(dot + 1);
    name.resize(dot);
  }
  if (pattern.method == "new") pattern.method = "<init>";
  const bool is_initialiser = pattern.method == "<init>" || pattern.method == "<clinit>";
  if (is_dotted_name(name) && (is_initialiser || is_dotted_name(pattern.method))) return pattern;
  throw fail("give one class and its method, as in shop.Checkout.pay");
}

bool is_test_tool_class(std::string_view class_name) {
  constexpr std::array kPackages = {
      "junit.",       "org.junit.",         "org.testng.",    "org.opentest4j.",     "org.apache.maven.surefire.",
      "org.gradle.",  "worker.org.gradle.", "com.intellij.",  "org.hamcrest.",       "org.assertj.",
      "org.mockito.", "net.bytebuddy.",     "org.objenesis.", "org.spockframework.", "org.jacoco.",
      "heapreel.Reel"};
  return std::ranges::any_of(kPackages, [&](const char* package) { return class_name.starts_with(package); });
}

}  // namespace heapreel::protocol
