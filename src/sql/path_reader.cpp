#include "sql/path_reader.h"

#include <algorithm>
#include <utility>

#include "analysis/objects/local_path.h"
#include "hotspot/objects/known_classes.h"

namespace heapreel::sql {
namespace {

// Paths that differ only in their keys and addresses count as one.
std::string names_in(const analysis::Path& path) {
  std::string names;
  for (const protocol::PathStep& step : path.steps) names += (names.empty() ? "" : ".") + step.field;
  return names;
}

bool starts_at_variable(const analysis::State& state, const analysis::Path& path) {
  try {
    return !path.address && find_local_start(state, path);
  } catch (const analysis::DeadEnd&) {
    return true;
  }
}

}  // namespace

void PathReader::learn(const hotspot::ClassTable& classes) {
  for (const auto* type : classes.all()) {
    for (const hotspot::FieldInfo& field : type->info->declared_fields) words_.insert(field.name);
    // A path may have a dot for any dollar.
    const std::string& name = type->info->name;
    for (size_t start = 0; start < name.size(); start = std::min(name.find_first_of(".$", start), name.size()) + 1) {
      const size_t dot = std::min(name.find('.', start), name.size());
      for (size_t end = start; end < dot; words_.insert(name.substr(start, end - start)))
        end = std::min(name.find('$', end + 1), dot);
    }
  }
}

bool PathReader::is_known(const std::string& word) {
  if (!std::exchange(has_read_anchor_, true)) learn(heap_.anchor().classes());
  if (word.empty() || words_.contains(word)) return true;
  if (!has_read_all_) {
    heap_.for_each_class_table([&](const hotspot::ClassTable& classes) {
      learn(classes);
      return true;
    });
    has_read_all_ = true;
  }
  return words_.contains(word);
}

void PathReader::note_success(const std::string& names) {
  heap_.remarks().successes.insert(names);
}

std::optional<hotspot::Value> PathReader::at_path(const analysis::State& state, const std::string& text) {
  const auto path = analysis::Path::parse(text);
  const std::string names = names_in(path);
  std::optional<analysis::Destination> found = try_evaluate(state, path);
  // The search for near names is slow, and only it looks at local variables.
  const bool may_be_local = !found && starts_at_variable(state, path);
  if (!found && (may_be_local || !heap_.remarks().dead_ends.contains(names))) {
    try {
      found = evaluate(state, path);
    } catch (const analysis::DeadEnd& dead_end) {
      const auto is_unknown = [&](const protocol::PathStep& step) { return !is_known(step.field); };
      if (!may_be_local && std::ranges::any_of(path.steps, is_unknown)) throw;
      heap_.remarks().dead_ends.try_emplace(names, dead_end.what());
    }
  }
  if (!found) return std::nullopt;
  note_success(names);
  return found->value;
}

std::optional<hotspot::Value> PathReader::in_object(const analysis::State& state, Address address,
                                                    const std::string& name) {
  const hotspot::ObjectReader& reader = state.objects();
  const auto object = reader.object_at(address);
  if (!object) return std::nullopt;
  const hotspot::ClassInfo& type = *object->type;
  if (const auto value = type.kind != hotspot::ClassKind::kMirror ? reader.field(*object, name) : std::nullopt) {
    note_success(name);
    return value;
  }
  // A path that fails is slow, and a scan of all objects can have millions.
  const bool has_only_fields = type.kind != hotspot::ClassKind::kMirror && recognize(reader, type).known == nullptr &&
                               name != "length" && name.find_first_of(".[") == std::string::npos;
  if (has_only_fields && heap_.remarks().dead_ends.contains(name)) return std::nullopt;
  return at_path(state, to_string(address) + (name.starts_with('[') ? "" : ".") + name);
}

}  // namespace heapreel::sql
