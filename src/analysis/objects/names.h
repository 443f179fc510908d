#pragma once

// From the names that users type to classes and fields.

#include "analysis/state/state.h"

namespace heapreel::analysis {

using Classes = std::vector<const hotspot::ClassTable::Entry*>;

// If some class has just that name, those that match it only loosely are left out.
Classes classes_named(const hotspot::ClassTable& table, std::string_view typed);
// The class of that name in each loader that has one. Throws Error if there is none, or several packages have one.
Classes require_classes(const hotspot::ClassTable& table, std::string_view typed);

// "; did you mean a, b or c?", or nothing if no name is near.
std::string suggest(std::string_view typed, const std::vector<std::string>& names);
// The same for a class that was typed as one of `spellings`.
std::string suggest_class(const hotspot::ClassTable& table, const std::vector<std::string>& spellings);

// The class of a class's loader, or "the boot loader".
std::string loader_name(const State& state, const hotspot::ClassTable::Entry& type);

inline bool is_static_slot(const hotspot::Slot& slot) {
  return slot.field != nullptr && slot.field->is_static();
}

// "balance", "[3]", or for a stack chunk "(stack)".
std::string slot_name(const hotspot::Object& owner, const hotspot::Slot& slot);
// The owner's class, or for a static field the class that declares it.
const std::string& owner_name(const hotspot::Object& owner, const hotspot::Slot& slot);

}  // namespace heapreel::analysis
