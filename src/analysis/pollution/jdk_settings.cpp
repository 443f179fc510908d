#include "analysis/pollution/jdk_settings.h"

#include <algorithm>

#include "analysis/objects/path.h"

namespace heapreel::analysis {
namespace {

constexpr const char* kZoneProperty = "java.lang.System.props[\"user.timezone\"]";

// Empty where the path leads to no text.
std::string text_at(const State& state, const std::string& path) {
  const auto found = try_evaluate(state, Path::parse(path));
  return found ? brief_view(state, found->value).text : "";
}

// Until it is first asked for it is null, and the property tells what it will be. Asking sets both.
std::string default_zone(const State& state, const State& latest) {
  const std::string chosen = text_at(state, "java.util.TimeZone.defaultTimeZone.ID");
  const std::string named = chosen.empty() ? text_at(state, kZoneProperty) : chosen;
  return named.empty() ? text_at(latest, kZoneProperty) : named;
}

std::string locale_in(const State& state, const std::string& field) {
  std::string tag;
  for (const char* part : {"language", "script", "region", "variant"})
    tag += text_at(state, "java.util.Locale." + field + ".baseLocale." + part) + "_";
  return tag;
}

// A default is null until it is first asked for, and then comes from the properties.
std::string default_locale(const State& state, const std::string& field, const std::string& purpose) {
  const std::string chosen = locale_in(state, field);
  if (chosen != "____") return chosen;
  std::string tag;
  for (const std::string part : {"language", "script", "country", "variant"}) {
    const std::string own = text_at(state, "java.lang.System.props[\"user." + part + "." + purpose + "\"]");
    tag += (own.empty() ? text_at(state, "java.lang.System.props[\"user." + part + "\"]") : own) + "_";
  }
  return tag;
}

}  // namespace

void add_jdk_settings(const State& before, const State& after, ContentComparer& comparer) {
  // A class that was not yet there had only nulls.
  const auto with_static = [&](const char* class_name, const char* name, const auto& use) {
    for (const auto* type : after.classes().named(class_name)) {
      const hotspot::FieldInfo* const field = type->info->static_field(name);
      if (field == nullptr) continue;
      const auto value_in = [&](const State& state, const hotspot::ClassTable::Entry* same) {
        if (same == nullptr) return hotspot::Value{};
        return state.objects().read(hotspot::ObjectReader::slot_of(same->mirror, *field)).value_or(hotspot::Value{});
      };
      use(*type, *field, value_in(before, before.classes().find(type->info->klass)), value_in(after, type));
    }
  };
  const auto report_if = [&](const char* class_name, const char* name, FunctionRef<bool()> differs) {
    with_static(class_name, name, [&](const auto& type, const auto& field, hotspot::Value earlier, hotspot::Value later) {
      const bool is_same = earlier == later && !comparer.is_another_object(earlier.address(), later.address());
      if (!is_same && differs()) comparer.report_static(type, field, earlier);
    });
  };

  with_static("java.lang.System", "props", [&](const auto& type, const auto& field, hotspot::Value earlier, hotspot::Value) {
    comparer.add_static(type, field, earlier);
  });
  for (const auto& [class_name, name] : {std::pair("java.lang.System", "in"), {"java.lang.System", "out"}, {"java.lang.System", "err"},
                                         {"java.lang.System", "security"}, {"java.lang.Thread", "defaultUncaughtExceptionHandler"}}) {
    with_static(class_name, name, [&](const auto& type, const auto& field, hotspot::Value earlier, hotspot::Value later) {
      if (comparer.is_another_object(earlier.address(), later.address())) comparer.report_static(type, field, earlier);
    });
  }
  report_if("java.util.TimeZone", "defaultTimeZone", [&] { return default_zone(before, after) != default_zone(after, after); });

  // Locale.setDefault sets all three, which is one change.
  bool has_locale_changed = false;
  for (const auto& locale : {std::pair("defaultLocale", ""), {"defaultDisplayLocale", "display"}, {"defaultFormatLocale", "format"}}) {
    report_if("java.util.Locale", locale.first, [&] {
      const std::string later = default_locale(after, locale.first, locale.second);
      const std::string earlier = default_locale(before, locale.first, locale.second);
      if (earlier == later || (has_locale_changed && later == locale_in(after, "defaultLocale"))) return false;
      has_locale_changed |= *locale.second == '\0';
      return true;
    });
  }
}

bool is_lazy_property(const State& before, const State& after, const Leftover& found) {
  constexpr std::array kLazy = {"sun.nio.ch.bugLevel", "sun.font.fontmanager", "sun.awt.enableExtraMouseButtons"};
  if (!found.before.text.empty()) return false;
  if (found.path == kZoneProperty) {
    const auto zone = try_evaluate(before, Path::parse("java.util.TimeZone.defaultTimeZone"));
    return !(zone && zone->value.address()) && !text_at(after, "java.util.TimeZone.defaultTimeZone.ID").empty();
  }
  return std::ranges::any_of(kLazy, [&](const std::string& name) { return found.path == "java.lang.System.props[\"" + name + "\"]"; });
}

}  // namespace heapreel::analysis
