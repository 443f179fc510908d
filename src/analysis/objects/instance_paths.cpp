#include "analysis/objects/instance_paths.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/objects/names.h"
#include "hotspot/objects/java_text.h"
#include "hotspot/objects/known_classes.h"

namespace heapreel::analysis {
namespace {

std::vector<std::string> first_steps(const Instances& instances) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  for (const hotspot::ClassInfo* type : instances.types) {
    for (const hotspot::FieldInfo* field : type->instance_fields) {
      if (!field->injected) add(field->name);
    }
    const hotspot::KnownClass* known = recognize(instances.state.objects(), *type).known;
    if (known != nullptr && known->is_container()) add("size");
    if (type->is_array()) add("length");
  }
  return names;
}

bool is_any_fields_name(const State& state, const std::string& name) {
  if (name.empty() || name == "size" || name == "length" || name == "super") return true;
  const auto declares = [&](const hotspot::ClassInfo& type) {
    return std::ranges::find(type.declared_fields, name, &hotspot::FieldInfo::name) != type.declared_fields.end();
  };
  return !state.classes().select(declares).empty();
}

}  // namespace

InstancePath::InstancePath(const Instances& instances, Path path) : state_(instances.state), path_(std::move(path)) {
  const std::string first = path_.address ? path_.before(0) : path_.steps.front().field;
  if (!fits(instances, first)) {
    constexpr size_t kNamesShown = 20;
    std::vector<std::string> names = first_steps(instances);
    std::string hint = suggest(first, names);
    names.resize(std::min(names.size(), kNamesShown));
    if (hint.empty() && !names.empty()) hint = fmt::format("; it has {}", fmt::join(names, ", "));
    throw Error(fmt::format("{} has no field '{}'{}", instances.types.front()->name, first, hint));
  }
  has_unknown_name_ = !std::ranges::all_of(
      path_.steps, [&](const protocol::PathStep& step) { return is_any_fields_name(state_, step.field); });
}

bool InstancePath::fits(const Instances& instances, const std::string& first_step) {
  return first_step == "super" || std::ranges::count(first_steps(instances), first_step) > 0;
}

std::vector<Path> InstancePath::parse_list(std::string_view text) {
  std::vector<Path> paths;
  size_t start = 0;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (quote != 0) {
      if (text[at] == quote) quote = 0;
      if (text[at] == '\\') ++at;
    } else if (text[at] == '"' || text[at] == '\'') {
      quote = text[at];
    } else if (text[at] == ',') {
      paths.push_back(Path::parse(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  paths.push_back(Path::parse(text.substr(start)));
  return paths;
}

std::optional<hotspot::Value> InstancePath::in(const hotspot::Object& object) const {
  const std::string& first = path_.steps.front().field;
  const auto held = state_.objects().field(object, first);
  // These spare most instances a path's cost, and a dead end's.
  if (held && path_.steps.size() == 1) return held;
  if (held ? *held == hotspot::Value{} : first != "super" && first != "size" && first != "length") return std::nullopt;
  Path path = path_;
  path.address = object.address;
  if (has_unknown_name_) evaluate(state_, Path::parse(to_string(object.address) + "." + path_.text));  // For its error.
  const auto found = try_evaluate(state_, path);
  return found ? std::optional(found->value) : std::nullopt;
}

void keep_where(Instances& instances, const PathComparison& condition) {
  const InstancePath left(instances, condition.comparison.path);
  std::optional<InstancePath> right;
  std::optional<hotspot::Value> fixed;
  const Literal& literal = condition.comparison.literal;
  if (const auto& other = condition.other) {
    if (!other->address && InstancePath::fits(instances, other->steps.front().field)) {
      right.emplace(instances, *other);
    } else {
      fixed = evaluate(instances.state, *other).value;
    }
  } else if (const std::string name = hotspot::utf8_from_utf16(literal.units);
             literal.kind == Literal::Kind::kName && InstancePath::fits(instances, name)) {
    right.emplace(instances, Path::parse(name));
  }

  PairTest test(condition.comparison);
  instances.keep([&](const hotspot::Object& object) {
    const auto value = left.in(object);
    const auto other = right ? right->in(object) : fixed;
    return value && (other || !right) && test.holds(instances.state, *value, other);
  });
  test.require_comparable();
}

}  // namespace heapreel::analysis
