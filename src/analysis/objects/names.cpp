#include "analysis/objects/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/nearest_names.h"
#include "hotspot/objects/java_text.h"
#include "protocol/path_syntax.h"

namespace heapreel::analysis {

Classes classes_named(const hotspot::ClassTable& table, std::string_view typed) {
  Classes found = table.named(typed);
  return found.empty() ? table.select([&](const auto& type) { return protocol::names_class(typed, type.name); })
                       : found;
}

Classes require_classes(const hotspot::ClassTable& table, std::string_view typed) {
  Classes found = classes_named(table, typed);
  if (found.empty()) {
    throw Error(fmt::format("no class {} is loaded{}", typed, suggest_class(table, {std::string(typed)})));
  }
  std::set<std::string> names;
  for (const auto* type : found) names.insert(type->info->name);
  if (names.size() > 1) throw Error(fmt::format("{} is ambiguous: it may be {}", typed, fmt::join(names, " or ")));
  return found;
}

std::string suggest(std::string_view typed, const std::vector<std::string>& names) {
  NearestNames nearest;
  for (const std::string& name : names) nearest.consider(typed, name, name);
  return nearest.phrase();
}

std::string suggest_class(const hotspot::ClassTable& table, const std::vector<std::string>& spellings) {
  NearestNames nearest;
  for (const auto* type : table.all()) {
    const std::string& name = type->info->name;
    for (const std::string& typed : spellings) {
      const std::string_view simple = hotspot::without_package(name);
      nearest.consider(typed, name, name);
      nearest.consider(typed, simple, name);
      nearest.consider(typed, simple.substr(simple.rfind('$') + 1), name);
    }
  }
  return nearest.phrase();
}

std::string loader_name(const State& state, const hotspot::ClassTable::Entry& type) {
  const auto loader = state.objects().loader_of(type.mirror);
  return loader ? loader->type->name + " " + to_string(loader->address) : "the boot loader";
}

std::string slot_name(const hotspot::Object& owner, const hotspot::Slot& slot) {
  if (slot.field != nullptr) return slot.field->name;
  return owner.type->is_array() ? fmt::format("[{}]", slot.index) : "(stack)";
}

const std::string& owner_name(const hotspot::Object& owner, const hotspot::Slot& slot) {
  return is_static_slot(slot) ? slot.field->declarer->name : owner.type->name;
}

}  // namespace heapreel::analysis
