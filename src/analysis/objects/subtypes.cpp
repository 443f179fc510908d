#include "analysis/objects/subtypes.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

// From a type to those directly below it.
using DirectSubtypes = std::unordered_map<Address, std::vector<Address>>;

void add_implementors(const State& state, const std::string& asked, DirectSubtypes& below) {
  const std::string records = state.class_records();
  std::unordered_map<Address, format::Class> latest;
  format::for_each<format::Class>(records, [&](const format::Class& record) { latest[record.klass] = record; });
  std::vector<Address> of_arrays;
  for (const char* name : {"java.lang.Cloneable", "java.io.Serializable"}) {
    for (const auto* type : state.classes().named(name)) of_arrays.push_back(type->info->klass);
  }
  for (const auto* type : state.classes().all()) {
    const Address klass = type->info->klass;
    if (type->info->is_array()) {
      for (const Address each : of_arrays) below[each].push_back(klass);
      continue;
    }
    const format::Class& record = latest[klass];
    if (!record.lists_interfaces) {
      throw Error(asked +
                  " is an interface, and this state does not say which classes implement it, as none from release "
                  "0.1.0 does; name a class with --subclasses instead, or record again");
    }
    for (size_t index = 0; index < record.interfaces.size() / sizeof(uint64_t); ++index)
      below[Address(format::item_at<uint64_t>(record.interfaces, index))].push_back(klass);
  }
}

}  // namespace

bool is_interface(const hotspot::ClassInfo& type) {
  constexpr uint32_t kInterfaceFlag = 0x200;
  return !type.is_array() && (type.access_flags & kInterfaceFlag) != 0;
}

std::unordered_set<Address> subtypes_of(const State& state, const Classes& types) {
  DirectSubtypes below;
  for (const auto* type : state.classes().all()) {
    if (type->info->super) below[type->info->super->klass].push_back(type->info->klass);
  }
  if (std::ranges::any_of(types, [](const auto* type) { return is_interface(*type->info); }))
    add_implementors(state, types.front()->info->name, below);

  std::unordered_set<Address> found;
  std::vector<Address> waiting;
  for (const auto* type : types) waiting.push_back(type->info->klass);
  while (!waiting.empty()) {
    const Address klass = waiting.back();
    waiting.pop_back();
    if (found.insert(klass).second) waiting.insert(waiting.end(), below[klass].begin(), below[klass].end());
  }
  return found;
}

}  // namespace heapreel::analysis
