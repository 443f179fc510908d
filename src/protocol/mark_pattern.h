#pragma once

// The operands of --mark-on-throw and --mark-at, and what --tests and `pollution` agree on. Classes are named with
// dots.

#include <string>
#include <string_view>

namespace heapreel::protocol {

inline constexpr const char* kThrowMark = "throw";
inline constexpr const char* kUncaughtMark = "uncaught";
// Each is followed by CLASS.METHOD.
inline constexpr std::string_view kBeforeTestMark = "before:";
inline constexpr std::string_view kAfterTestMark = "after:";

struct MarkPattern {
  std::string typed;  // Without the spaces around it.
  std::string class_name;
  std::string method;  // Empty for an exception.

  // Both throw Error.
  static MarkPattern parse_exception(std::string_view typed);
  static MarkPattern parse_method(std::string_view typed);
};

// Whether the class is part of what runs tests, checks their results, mocks or measures coverage, going by its package.
bool is_test_tool_class(std::string_view class_name);

}  // namespace heapreel::protocol
