#include "sql/catalog.h"

#include <fmt/format.h>

#include "analysis/objects/subtypes.h"
#include "base/nearest_names.h"
#include "protocol/path_syntax.h"
#include "sql/tables/instance_table.h"
#include "sql/tables/sql_names.h"

namespace heapreel::sql {
namespace {

std::string without_plus(const std::string& typed) {
  return typed.ends_with('+') ? typed.substr(0, typed.size() - 1) : typed;
}

analysis::Classes classes_in_any_case(const hotspot::ClassTable& classes, const std::string& typed) {
  const std::string folded = fold_case(typed);
  return classes.select([&](const auto& type) { return protocol::names_class(folded, fold_case(type.name)); });
}

void require_one_name(const analysis::Classes& classes, const std::string& typed) {
  std::set<std::string> names;
  for (const auto* type : classes) names.insert(quoted_name(type->info->name));
  if (names.size() > 1) throw Error(fmt::format("{} is ambiguous: it may be {}", typed, fmt::join(names, " or ")));
}

bool is_abstract_class(const hotspot::ClassInfo& type) {
  constexpr uint32_t kAbstractFlag = 0x400;
  return (type.access_flags & kAbstractFlag) != 0 && !type.is_array() && !analysis::is_interface(type);
}

}  // namespace

Catalog::Catalog(Heap& heap) : heap_(heap) {
  for (const auto make : {&states_table, &classes_table, &objects_table, &threads_table, &frames_table, &stores_table,
                          &entries_table, &refs_table, &history_table}) {
    fixed_.push_back(make(heap));
  }
}

Table& Catalog::class_table(const std::string& typed) {
  const std::string name = without_plus(typed);
  const bool with_subclasses = name != typed;
  Table* found = nullptr;
  for (const bool ignores_case : {false, true}) {
    heap_.for_each_class_table([&](const hotspot::ClassTable& classes) {
      const auto named = ignores_case ? classes_in_any_case(classes, name) : analysis::classes_named(classes, name);
      if (named.empty()) return true;
      require_one_name(named, name);
      const hotspot::ClassInfo& type = *named.front()->info;
      if (!with_subclasses && is_abstract_class(type))
        heap_.warn(fmt::format("{} is abstract: {} has its subclasses' instances", type.name, quoted_name(name + "+")));
      auto& table = of_classes_[type.name + (with_subclasses ? "+" : "")];
      if (!table) table = instance_table(heap_, named, with_subclasses);
      found = table.get();
      return false;
    });
    if (found != nullptr) return *found;
  }
  refuse(name);
}

bool Catalog::names_class(const std::string& typed, bool in_full) const {
  const std::string name = without_plus(typed);
  bool found = false;
  heap_.for_each_class_table([&](const hotspot::ClassTable& classes) {
    found = !(in_full ? classes.named(name) : analysis::classes_named(classes, name)).empty();
    return !found;
  });
  return found;
}

void Catalog::refuse(const std::string& typed) const {
  NearestNames nearest;
  for (const auto& table : fixed_) nearest.consider(typed, table->shape().name, table->shape().name);
  const std::string hint = nearest.phrase();
  throw Error("no table or class is named " + typed +
              (hint.empty() ? analysis::suggest_class(heap_.anchor().classes(), {typed}) : hint));
}

}  // namespace heapreel::sql
