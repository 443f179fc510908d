#include "analysis/pollution/static_scope.h"

#include <algorithm>

#include "analysis/graph/static_paths.h"
#include "protocol/mark_pattern.h"
#include "protocol/trace_pattern.h"

namespace heapreel::analysis {
namespace {

// With their subclasses.
constexpr std::array kSealedClasses = {"java.lang.Class",
                                       "java.lang.ClassLoader",
                                       "java.lang.Thread",
                                       "java.lang.ThreadGroup",
                                       "java.lang.Module",
                                       "java.io.PrintStream",
                                       "java.lang.ClassValue",
                                       "java.io.PrintWriter",
                                       "java.util.logging.Logger",
                                       "java.util.Timer",
                                       "java.util.concurrent.AbstractExecutorService"};

constexpr std::array kPrivatePrefixes = {"sun.",
                                         "jdk.",
                                         "com.sun.",
                                         "java.lang.invoke.",
                                         "java.lang.ref.",
                                         "java.lang.reflect.",
                                         "java.io.Buffered",
                                         "java.io.File",
                                         "java.security.",
                                         "java.util.logging.",
                                         "java.util.concurrent.locks.",
                                         "java.util.regex.Pattern",
                                         "java.util.Locale",
                                         "java.net.UR",
                                         "java.time.format."};

// Of the JDK's classes: counts of changes, what is worked out on first use, and room for work in hand.
bool is_scratch(const hotspot::FieldInfo& field) {
  constexpr std::array kNames = {"modCount",   "keySet",    "values",   "entrySet",
                                 "stackTrace", "digitList", "calendar", "numberFormat"};
  constexpr std::array kParts = {"hash", "Hash", "cache", "Cache"};
  return std::ranges::count(kNames, field.name) > 0 ||
         std::ranges::any_of(kParts, [&](const char* part) { return field.name.find(part) != std::string::npos; });
}

}  // namespace

StaticScope::Verdict& StaticScope::verdict_on(const hotspot::ClassInfo& type) {
  const auto [entry, is_new] = verdicts_.try_emplace(type.name);
  Verdict& verdict = entry->second;
  if (!is_new || type.is_array()) return verdict;
  verdict.is_in_jdk = protocol::is_jdk_class(type.name);
  if (std::ranges::any_of(kSealedClasses, [&](const char* name) { return type.extends(name); }) ||
      type.kind == hotspot::ClassKind::kStackChunk) {
    verdict.inside = Inside::kSealed;
  } else if (!takes_all_ &&
             (type.kind == hotspot::ClassKind::kReference || protocol::is_test_tool_class(type.name) ||
              std::ranges::any_of(kPrivatePrefixes, [&](auto start) { return type.name.starts_with(start); }))) {
    verdict.inside = Inside::kPrivate;
  }
  return verdict;
}

bool StaticScope::takes_statics_of(const State& state, const hotspot::ClassTable::Entry& type) {
  if (type.info->static_fields.empty() || !type.mirror) return false;
  std::optional<bool>& takes = verdict_on(*type.info).takes_statics;
  if (!takes)
    takes = takes_all_ || (is_program_class(state, *type.info) && !protocol::is_test_tool_class(type.info->name));
  return *takes;
}

bool StaticScope::takes(const hotspot::FieldInfo& field, hotspot::Value before, hotspot::Value after) {
  constexpr uint32_t kTransient = 0x80;
  constexpr uint32_t kSynthetic = 0x1000;
  if (field.injected) return false;
  if (takes_all_) return true;
  // Compilers and coverage tools keep their caches in those.
  if (field.is_static()) return (field.access_flags & kSynthetic) == 0;
  if (!verdict_on(*field.declarer).is_in_jdk) return true;
  const bool is_filled_lazily = (field.access_flags & kTransient) != 0 && (before.bits == 0 || after.bits == 0);
  return !is_filled_lazily && !is_scratch(field);
}

}  // namespace heapreel::analysis
