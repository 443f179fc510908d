#include "analysis/objects/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "hotspot/objects/java_text.h"
#include "protocol/path_syntax.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kMaxSuggestions = 3;

// Levenshtein's, ignoring case.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const bool same = std::tolower(static_cast<uint8_t>(letter)) == std::tolower(static_cast<uint8_t>(b[column - 1]));
      const size_t best = std::min({row[column] + 1, row[column - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[column], best);
    }
  }
  return row.back();
}

class Nearest {
 public:
  void consider(std::string_view typed, std::string_view spelling, const std::string& name) {
    const size_t allowed = typed.size() / 4 + 1 + (typed.size() > 3 ? 1 : 0);
    if (std::max(typed.size(), spelling.size()) - std::min(typed.size(), spelling.size()) > allowed) return;
    if (const size_t distance = edit_distance(typed, spelling); distance <= allowed) ranked_.emplace(distance, name);
  }

  std::string phrase() const {
    std::vector<std::string> names;
    for (const auto& [distance, name] : ranked_) {
      if (names.size() == kMaxSuggestions || distance > ranked_.begin()->first + 1) break;
      if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
    }
    return names.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(names, " or "));
  }

 private:
  std::set<std::pair<size_t, std::string>> ranked_;
};

}  // namespace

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
  Nearest nearest;
  for (const std::string& name : names) nearest.consider(typed, name, name);
  return nearest.phrase();
}

std::string suggest_class(const hotspot::ClassTable& table, const std::vector<std::string>& spellings) {
  Nearest nearest;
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
  const auto mirror = state.objects().object_at(type.mirror);
  const auto loader = mirror ? state.objects().object_field(*mirror, "classLoader") : std::nullopt;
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
