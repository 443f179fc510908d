#pragma once

// The operands of --trace and --mark-when. Classes are named with dots here, as in "shop.Order$Line".

#include <span>

#include "base/nearest_names.h"
#include "protocol/path_syntax.h"

namespace heapreel::protocol {

std::string_view trimmed(std::string_view typed);
// Trimmed, with dots where other tools put a slash or a hash sign.
std::string dotted_as_typed(std::string_view typed);

// A field, a class or a package. Only the classes that get loaded tell the first two apart.
class TracePattern {
 public:
  static constexpr size_t kMaxLength = 1024;

  // Throws Error.
  static TracePattern parse(std::string_view typed);

  const std::string& text() const { return text_; }
  bool is_package() const { return text_.ends_with('*'); }
  // The field that it may name. Empty if it can name none.
  std::string_view field() const;

  // With all its fields, and the array stores that its code makes.
  bool takes_class(std::string_view class_name) const;
  // Whether it names field() of this class.
  bool takes_field_of(std::string_view class_name) const;

  // For a pattern that has matched nothing: offers what it could have been for one class and its own fields.
  void offer(std::string_view class_name, std::span<const std::string> fields, NearestNames& nearest) const;

 private:
  std::string text_;
};

// Whether it is one of the JDK's own, going by its package.
bool is_jdk_class(std::string_view class_name);

struct MarkCondition {
  Comparison comparison;
  // The path goes on beyond a static field. Otherwise it is a TracePattern for a field.
  bool needs_watch = false;

  // Throws Error.
  static MarkCondition parse(std::string_view text);
};

}  // namespace heapreel::protocol
