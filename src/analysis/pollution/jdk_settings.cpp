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

// As in "en_US". A default is null until it is first asked for, and then comes from the properties.
std::string default_locale(const State& state, const std::string& field, const std::string& purpose) {
  const auto chosen = try_evaluate(state, Path::parse("java.util.Locale." + field + ".baseLocale"));
  std::string tag;
  for (const std::string part : {"language", "country", "variant", "script"}) {
    const std::string property = "java.lang.System.props[\"user." + part;
    std::string text =
        chosen ? text_at(state, to_string(chosen->value.address()) + "." + (part == "country" ? "region" : part))
               : text_at(state, std::string(property).append(".").append(purpose).append("\"]"));
    if (!chosen && text.empty()) text = text_at(state, property + "\"]");
    tag += text + "_";
  }
  return tag.substr(0, tag.find_last_not_of('_') + 1);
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
  // For a setting that is known by a name.
  const auto report_if_renamed = [&](const char* class_name, const char* name, const std::string& earlier_name,
                                     const std::string& later_name) {
    with_static(class_name, name,
                [&](const auto& type, const auto& field, hotspot::Value earlier, hotspot::Value later) {
                  if (earlier_name == later_name || (!earlier.address() && !later.address())) return;
                  Leftover& found = comparer.report_static(type, field, earlier);
                  found.before = {.kind = earlier_name.empty() ? ValueView::Kind::kNull : ValueView::Kind::kName,
                                  .text = earlier_name};
                  found.after = {.kind = later_name.empty() ? ValueView::Kind::kNull : ValueView::Kind::kName,
                                 .text = later_name};
                });
  };

  with_static("java.lang.System", "props",
              [&](const auto& type, const auto& field, hotspot::Value earlier, hotspot::Value) {
                comparer.add_static(type, field, earlier);
              });
  for (const auto& [class_name, name] : {std::pair("java.lang.System", "in"),
                                         {"java.lang.System", "out"},
                                         {"java.lang.System", "err"},
                                         {"java.lang.System", "security"},
                                         {"java.lang.Thread", "defaultUncaughtExceptionHandler"}}) {
    with_static(class_name, name,
                [&](const auto& type, const auto& field, hotspot::Value earlier, hotspot::Value later) {
                  if (comparer.is_another_object(earlier.address(), later.address()))
                    comparer.report_static(type, field, earlier);
                });
  }
  report_if_renamed("java.util.TimeZone", "defaultTimeZone", default_zone(before, after), default_zone(after, after));

  const std::string old_locale = default_locale(before, "defaultLocale", "");
  const std::string locale = default_locale(after, "defaultLocale", "");
  report_if_renamed("java.util.Locale", "defaultLocale", old_locale, locale);
  for (const auto& [field, purpose] :
       {std::pair("defaultDisplayLocale", "display"), {"defaultFormatLocale", "format"}}) {
    // Locale.setDefault sets all three, which is one change.
    const std::string own = default_locale(after, field, purpose);
    if (old_locale == locale || own != locale)
      report_if_renamed("java.util.Locale", field, default_locale(before, field, purpose), own);
  }
}

bool is_lazy_property(const State& before, const State& after, const Leftover& found) {
  constexpr std::array kLazy = {"sun.nio.ch.bugLevel", "sun.font.fontmanager", "sun.awt.enableExtraMouseButtons"};
  if (!found.before.text.empty()) return false;
  if (found.path == kZoneProperty) {
    const auto zone = try_evaluate(before, Path::parse("java.util.TimeZone.defaultTimeZone"));
    return !(zone && zone->value.address()) && !text_at(after, "java.util.TimeZone.defaultTimeZone.ID").empty();
  }
  return std::ranges::any_of(
      kLazy, [&](const std::string& name) { return found.path == "java.lang.System.props[\"" + name + "\"]"; });
}

}  // namespace heapreel::analysis
