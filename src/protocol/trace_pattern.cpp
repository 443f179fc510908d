#include "protocol/trace_pattern.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace heapreel::protocol {
namespace {

bool is_capital(char letter) {
  return letter >= 'A' && letter <= 'Z';
}

// As opposed to a field or a constant.
bool looks_like_class(std::string_view name) {
  return !name.empty() && is_capital(name[0]) &&
         std::ranges::any_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

std::string_view after_last(std::string_view text, std::string_view separators) {
  return text.substr(text.find_last_of(separators) + 1);
}

}  // namespace

std::string_view trimmed(std::string_view typed) {
  constexpr std::string_view kSpaces = " \t\r\n";
  typed.remove_prefix(std::min(typed.find_first_not_of(kSpaces), typed.size()));
  return typed.substr(0, typed.find_last_not_of(kSpaces) + 1);
}

std::string dotted_as_typed(std::string_view typed) {
  std::string text(trimmed(typed));
  std::ranges::replace_if(
      text, [](char letter) { return letter == '/' || letter == '#'; }, '.');
  return text;
}

TracePattern TracePattern::parse(std::string_view typed) {
  if (typed.size() > kMaxLength) throw Error("a traced pattern may be " + std::to_string(kMaxLength) + " bytes long");
  const auto fail = [&](const char* why) { return Error("cannot trace '" + std::string(typed) + "': " + why); };
  TracePattern pattern;
  const std::string& text = pattern.text_ = dotted_as_typed(typed);

  if (text.find_first_of("<>=!") != std::string::npos) throw fail("give only the field; --mark-when takes a condition");
  if (text.find('[') != std::string::npos || text.starts_with("0x"))
    throw fail("a trace is on every instance, so name the field by its class; --watch takes a path to one");
  if (text.find_first_of(", \t\r\n;") != std::string::npos) throw fail("give --trace once for each pattern");
  const size_t star = text.find('*');
  if (star != std::string::npos && text != "*" && (star + 1 != text.size() || !text.ends_with(".*")))
    throw fail("a * stands only for the end of a package's name, as in 'shop.*'");
  if (text.empty() || text.starts_with('.') || text.ends_with('.') || text.find("..") != std::string::npos ||
      text.find_first_of("():'\"") != std::string::npos) {
    throw fail("give a field, a class or a package, as in shop.Order.total, shop.Order or 'shop.*'");
  }
  return pattern;
}

std::string_view TracePattern::field() const {
  return is_package() || text_.find('.') == std::string::npos ? "" : after_last(text_, ".");
}

bool TracePattern::takes_class(std::string_view class_name) const {
  if (!is_package()) return names_class(text_, class_name);
  if (text_ == "*") return !is_jdk_class(class_name);
  const std::string_view start(text_.data(), text_.size() - 1);
  if (class_name.starts_with(start)) return true;
  // After a class's name, it stands for that class and those nested in it.
  const std::string_view outer(text_.data(), text_.size() - 2);
  for (size_t end = class_name.size(); end != std::string_view::npos && end > 0; end = class_name.rfind('$', end - 1)) {
    if (names_class(outer, class_name.substr(0, end))) return true;
  }
  return false;
}

bool TracePattern::takes_field_of(std::string_view class_name) const {
  return !field().empty() && names_class({text_.data(), text_.size() - field().size() - 1}, class_name);
}

void TracePattern::offer(std::string_view class_name, std::span<const std::string> fields,
                         NearestNames& nearest) const {
  const std::string name(class_name);
  const std::string_view stem(text_.data(), is_package() ? std::max<size_t>(text_.size(), 2) - 2 : text_.size());
  for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
    const std::string package = name.substr(0, dot);
    nearest.consider(stem, package, package + ".*");
    nearest.consider(stem, after_last(package, "."), package + ".*");
  }
  if (is_package()) return;
  // The last steps alone find a class that was put in the wrong package.
  const std::string_view last = after_last(text_, ".");
  const std::string_view owner(text_.data(), text_.size() - std::min(text_.size(), last.size() + 1));
  const std::string owner_and_field = std::string(after_last(owner, ".$")) + "." + std::string(last);
  const std::string_view simple = after_last(class_name, ".$");
  if (is_capital(last[0]) || owner.empty()) nearest.consider(after_last(last, "$"), simple, name);
  for (const std::string& each : fields) {
    const std::string full_name = std::string(name).append(".").append(each);
    if (owner.empty() && each == last) nearest.consider(last, each, full_name);
    if (!owner.empty()) nearest.consider(owner_and_field, std::string(simple).append(".").append(each), full_name);
  }
}

bool is_jdk_class(std::string_view class_name) {
  constexpr std::array kPackages = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
  return std::ranges::any_of(kPackages, [&](const char* package) { return class_name.starts_with(package); });
}

MarkCondition MarkCondition::parse(std::string_view text) {
  if (text.size() > TracePattern::kMaxLength)
    throw Error("a condition may be " + std::to_string(TracePattern::kMaxLength) + " bytes long");
  MarkCondition condition{Comparison::parse(text)};
  const Path& path = condition.comparison.path;
  if (path.address || path.steps.size() < 2) {
    throw Error("cannot mark when '" + std::string(text) +
                "': start with a class and a field, as in 'Order.total < 0'");
  }
  // No class is loaded yet, so Java's way of naming must tell Outer.Inner.field from Config.INSTANCE.field.
  bool is_past_class = false;
  for (const PathStep& step : std::span(path.steps).first(path.steps.size() - 1)) {
    condition.needs_watch |= step.field.empty() || (is_past_class && !looks_like_class(step.field));
    is_past_class |= !step.field.empty() && is_capital(step.field[0]);
  }
  condition.needs_watch |= path.steps.back().field.empty();
  if (!condition.needs_watch) TracePattern::parse(path.text);
  return condition;
}

}  // namespace heapreel::protocol
