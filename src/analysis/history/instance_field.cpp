#include "analysis/history/instance_field.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/objects/names.h"

namespace heapreel::analysis {
namespace {

using hotspot::ClassInfo;

// Whether the path is a class, or goes through a static field.
bool starts_statically(const hotspot::ClassTable& table, const Path& path) {
  for (size_t step = 1; step <= path.steps.size(); ++step) {
    for (const auto* type : classes_named(table, path.before(step))) {
      if (step == path.steps.size() || type->info->static_field(path.steps[step].field) != nullptr) return true;
    }
  }
  return false;
}

[[noreturn]] void refuse_field(const ClassInfo& type, const std::string& typed) {
  constexpr size_t kNamesShown = 20;
  std::vector<std::string> names;
  for (const ClassInfo* each = &type; each != nullptr; each = each->super.get()) {
    for (const hotspot::FieldInfo& field : each->declared_fields) {
      if (!field.injected) names.push_back(field.name);
    }
  }
  std::string hint = suggest(typed, names);
  names.resize(std::min(names.size(), kNamesShown));
  if (hint.empty() && !names.empty()) hint = fmt::format("; it has {}", fmt::join(names, ", "));
  throw Error(fmt::format("{} has no field '{}'{}", type.name, typed, hint));
}

}  // namespace

const hotspot::FieldInfo* InstanceField::in(const ClassInfo& type) const {
  for (const ClassInfo* each = &type; each != nullptr; each = each->super.get()) {
    if (each->name == class_name) return each->instance_field(name);
  }
  return nullptr;
}

std::optional<InstanceField> find_instance_field(const State& anchor, const Path& path) {
  const auto is_index = [](const protocol::PathStep& step) { return step.field.empty(); };
  if (!anchor.timeline() || path.address || path.steps.size() < 2 || std::ranges::any_of(path.steps, is_index) ||
      starts_statically(anchor.classes(), path)) {
    return std::nullopt;
  }
  const std::string typed_class = path.before(path.steps.size() - 1);
  const std::string& field = path.steps.back().field;

  Timeline& timeline = *anchor.timeline();
  std::set<std::string> with_field;
  std::shared_ptr<const ClassInfo> without_field;
  std::shared_ptr<const hotspot::ClassTable> previous;
  for (uint64_t epoch = timeline.first_epoch(); epoch <= timeline.last_epoch(); ++epoch) {
    const auto table = timeline.classes(epoch);
    if (std::exchange(previous, table) == table) continue;
    if (starts_statically(*table, path)) return std::nullopt;
    for (const auto* type : classes_named(*table, typed_class)) {
      if (type->info->instance_field(field) != nullptr) {
        with_field.insert(type->info->name);
      } else {
        without_field = type->info;
      }
    }
  }

  if (with_field.contains(typed_class)) return InstanceField{typed_class, field};
  if (with_field.size() == 1) return InstanceField{*with_field.begin(), field};
  if (!with_field.empty())
    throw Error(fmt::format("{} is ambiguous: it may be {}", typed_class, fmt::join(with_field, " or ")));
  // A path can also read the java.lang.Class, as Order.classLoader does.
  const auto is_of_mirror = [&](const auto* type) { return type->info->instance_field(field) != nullptr; };
  if (!without_field || std::ranges::any_of(anchor.classes().named("java.lang.Class"), is_of_mirror))
    return std::nullopt;
  refuse_field(*without_field, field);
}

}  // namespace heapreel::analysis
