#include "analysis/objects/path.h"

#include <fmt/format.h>

#include "analysis/objects/element_lookup.h"
#include "analysis/objects/local_path.h"
#include "analysis/objects/names.h"
#include "analysis/objects/thread_locals.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

std::string left_out_text(Address address) {
  return fmt::format("what was at {} is {}; {}", to_string(address), memory::kLeftOutAsGarbage,
                     memory::kHowToKeepGarbage);
}

using hotspot::ClassInfo;
using hotspot::Container;
using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::ObjectReader;
using hotspot::Type;
using hotspot::Value;
using protocol::PathStep;

class Evaluator {
 public:
  Evaluator(const State& state, const Path& path, Hints hints)
      : state_(state), reader_(state.objects()), path_(path), hints_(hints == Hints::kNearestNames) {}

  Destination run() {
    result_.value = path_.address ? Value::of(*path_.address) : start_at_name();
    for (; step_ < path_.steps.size(); ++step_) {
      const Object object = current_object();
      if (step().field.empty()) {
        take_index(object);
      } else {
        take_field(object);
      }
    }
    return std::move(result_);
  }

 private:
  const PathStep& step() const { return path_.steps[step_]; }
  std::string so_far() const { return path_.before(step_); }

  bool declares_next(const ClassInfo& type) const {
    return step_ == path_.steps.size() || type.static_field(step().field) != nullptr;
  }

  Address only_mirror(const Classes& classes) const {
    if (classes.size() == 1) return classes.front()->mirror;
    std::string message = so_far() + " is ambiguous: start the path with a full name or an address from these";
    for (const auto* type : classes) {
      message +=
          fmt::format("; {} at {}, of {}", type->info->name, to_string(type->mirror), loader_name(state_, *type));
    }
    throw DeadEnd(message);
  }

  // A class comes first. Whoever wants no hints is following the path through many states, and so no variable.
  Value start_at_name() {
    std::exception_ptr no_class;
    try {
      if (!names_thread(path_) || !hints_) return Value::of(start_at_class());
    } catch (const DeadEnd&) {
      no_class = std::current_exception();
    }
    const auto local = hints_ ? find_local_start(state_, path_) : std::nullopt;
    if (!local) std::rethrow_exception(no_class);
    step_ = local->steps;
    return local->value;
  }

  // The shortest prefix that names a class with the static field that comes next.
  Address start_at_class() {
    std::vector<std::string> spellings;
    std::optional<std::pair<size_t, Address>> without_field;
    for (step_ = 1; step_ <= path_.steps.size() && !path_.steps[step_ - 1].field.empty(); ++step_) {
      Classes classes = classes_named(state_.classes(), spellings.emplace_back(so_far()));
      if (classes.empty()) continue;
      without_field = {step_, classes.front()->mirror};
      std::erase_if(classes, [&](const auto* type) { return !declares_next(*type->info); });
      if (!classes.empty()) return only_mirror(classes);
    }
    if (!without_field) {
      throw DeadEnd(fmt::format("{} does not start with a loaded class{}", path_.text,
                                hints_ ? suggest_class(state_.classes(), spellings) : ""));
    }
    step_ = without_field->first;
    return without_field->second;
  }

  Object current_object() const {
    const Value value = result_.value;
    if (!value.is_reference())
      throw DeadEnd(fmt::format("{} is of type {}, and holds nothing", so_far(), name_of(value.type)));
    if (!value.address()) throw DeadEnd(so_far() + " is null");
    if (const auto object = reader_.object_at(value.address())) return *object;
    if (reader_.memory().is_left_out(value.address())) throw DeadEnd(left_out_text(value.address()));
    throw DeadEnd(fmt::format("{}: no object starts at {}", so_far(), to_string(value.address())));
  }

  void go_through(const Object& owner, const hotspot::Slot& slot) {
    const auto value = reader_.read(slot);
    if (!value) throw DeadEnd(fmt::format("{}: the bytes at {} are missing", so_far(), to_string(slot.address)));
    result_.value = *value;
    result_.links.push_back({owner, slot, *value, path_.before(step_ + 1)});
  }

  [[noreturn]] void no_such_field(const ClassInfo& type, bool statics) const {
    std::vector<std::string> names;
    for (const ClassInfo* each = &type; each != nullptr; each = each->super.get()) {
      for (const FieldInfo& field : each->declared_fields) {
        if (field.is_static() == statics && !field.injected) names.push_back(field.name);
      }
    }
    if (type.is_array()) names.emplace_back("length");
    std::string hint = suggest(step().field, names);
    constexpr size_t kNamesShown = 20;
    if (hint.empty() && !names.empty()) {
      hint = fmt::format("; it has {}", fmt::join(std::span(names).first(std::min(names.size(), kNamesShown)), ", "));
    }
    throw DeadEnd(fmt::format("{} has no {}field '{}'{}", type.name, statics ? "static " : "", step().field, hint));
  }

  void take_field(const Object& object, int holders = 0) {
    const auto* mirrored = reader_.mirrored_class(object);
    if (const FieldInfo* field = mirrored != nullptr ? mirrored->info->static_field(step().field) : nullptr) {
      const auto* declarer = state_.classes().find(field->declarer->klass);
      const auto mirror = declarer != nullptr ? reader_.object_at(declarer->mirror) : std::nullopt;
      if (!mirror) throw DeadEnd(field->declarer->name + " has no java.lang.Class object");
      return go_through(*mirror, ObjectReader::slot_of(mirror->address, *field));
    }
    if (object.type->is_array() && step().field == "length") {
      result_.value = {Type::kInt, object.length};
      return;
    }
    // Each "super" skips one field of the name that follows.
    size_t hidden = 0;
    for (; step().field == "super" && step_ + 1 < path_.steps.size(); ++step_) ++hidden;
    const auto& fields = object.type->instance_fields;
    for (auto field = fields.rbegin(); field != fields.rend(); ++field) {
      if ((*field)->name != step().field || hidden-- > 0) continue;
      return go_through(object, ObjectReader::slot_of(object.address, **field));
    }
    const auto container =
        step().field == "size" && !object.type->is_array() ? Container::of(reader_, object) : std::nullopt;
    if (container) return take_size(*container);
    if (const auto held = look_inside(object, holders)) return take_field(*held, holders + 1);
    no_such_field(mirrored != nullptr ? *mirrored->info : *object.type, mirrored != nullptr);
  }

  // A step that an Optional or an AtomicReference cannot take is meant for what it holds.
  std::optional<Object> look_inside(const Object& holder, int holders) {
    const auto held = holders < hotspot::kMaxHolderNesting ? unwrap(reader_, holder) : std::nullopt;
    if (!held || !held->slot || held->slot->type != Type::kReference) return std::nullopt;
    if (!held->value || !held->value->address()) throw DeadEnd(so_far() + " holds nothing");
    result_.value = *held->value;
    result_.links.push_back({holder, *held->slot, *held->value, so_far()});
    respell(0, ".value");
    return current_object();
  }

  void respell(size_t length, const std::optional<std::string>& text) {
    if (text) result_.respellings.push_back({step().start, length, *text});
    result_.can_be_watched &= text.has_value();
  }

  // Nothing if a subclass's field hides it.
  static std::optional<std::string> steps_to(const Container& container, const std::optional<hotspot::Slot>& slot) {
    const auto steps = container.steps_to_innermost();
    if (!steps || !slot || container.innermost().type->instance_field(slot->field->name) != slot->field) {
      return std::nullopt;
    }
    return *steps + "." + slot->field->name;
  }

  void take_size(const Container& container) {
    const auto slot = container.size_slot();
    respell(step().field.size() + 1, steps_to(container, slot));
    if (slot) return go_through(container.innermost(), *slot);
    result_.value = {Type::kInt, std::min<uint64_t>(container.size(), INT32_MAX)};
  }

  void respell_index(const Container& container, const Lookup& lookup) {
    const ClassInfo& type = *container.innermost().type;
    const bool is_followed = type.is_array() || type.extends("java.util.ArrayList") ||
                             type.extends("java.util.HashMap") ||
                             type.extends("java.util.concurrent.ConcurrentHashMap");
    if (!lookup.is_usual || container.kind() == Container::Kind::kSet) return respell(0, std::nullopt);
    respell(0, is_followed ? container.steps_to_innermost() : steps_to(container, container.array_slot()));
  }

  // What stands between the step's brackets.
  std::string typed_index() const {
    const std::string text = path_.before(step_ + 1);
    const size_t first = text.find_first_not_of(' ', step().start + 1);
    return first < text.size() ? text.substr(first, text.find_last_not_of(" ]") + 1 - first) : "";
  }

  void take_index(const Object& object, int holders = 0) {
    Lookup lookup;
    if (const auto container = Container::of(reader_, object)) {
      lookup = look_up(reader_, *container, step().index, typed_index(), hints_);
      respell_index(*container, lookup);
    } else if (is_thread_local(reader_, object)) {
      lookup = look_up_thread(state_, object, step().index);
      result_.can_be_watched = false;
    } else if (const auto held = look_inside(object, holders)) {
      return take_index(*held, holders + 1);
    } else {
      throw DeadEnd(
          fmt::format("{} is a {}, which cannot be indexed: go through its fields", so_far(), object.type->name));
    }
    if (!lookup.found) throw DeadEnd(path_.before(step_ + 1) + ": " + lookup.failure);
    const hotspot::Element& element = *lookup.found;
    if (element.slot) {
      go_through(element.owner, *element.slot);
      // The slot may have a stand-in for null.
      result_.links.back().value = element.value;
    }
    result_.value = element.value;
  }

  const State& state_;
  const ObjectReader& reader_;
  const Path& path_;
  bool hints_;
  size_t step_ = 0;
  Destination result_;
};

}  // namespace

std::string Destination::for_watch(std::string text) const {
  if (!can_be_watched) return "";
  const size_t end = text.size();
  for (auto each = respellings.rbegin(); each != respellings.rend(); ++each) {
    if (each->start <= end) text.replace(each->start, each->length, each->text);
  }
  return text;
}

Destination evaluate(const State& state, const Path& path, Hints hints) {
  return Evaluator(state, path, hints).run();
}

std::optional<Destination> try_evaluate(const State& state, const Path& path) {
  try {
    return evaluate(state, path, Hints::kNone);
  } catch (const DeadEnd&) {
    return std::nullopt;
  }
}

Object require_object(const State& state, const Path& path) {
  const Value value = evaluate(state, path).value;
  if (!value.is_reference())
    throw Error(fmt::format("{} is of type {}, not an object", path.text, name_of(value.type)));
  if (!value.address()) throw Error(path.text + " is null");
  if (const auto object = state.objects().object_at(value.address())) return *object;
  if (state.memory().is_left_out(value.address())) throw Error(left_out_text(value.address()));
  throw Error(fmt::format("no object starts at {}: 'heapreel refs' takes any address", to_string(value.address())));
}

Address require_address(const State& state, const Path& path) {
  const hotspot::Value value = evaluate(state, path).value;
  return value.is_reference() && value.address() ? value.address() : require_object(state, path).address;
}

ValueView view_at(const State& state, const Path& path, const ViewOptions& options) {
  const Destination found = evaluate(state, path);
  // A bad pointer in a field is an answer, but one that was typed is a mistake.
  if (path.steps.empty()) require_object(state, path);
  return view_of(state, found.value, options, found.holder() != nullptr ? &found.holder()->slot : nullptr);
}

Path from_address(const State& state, const Path& path) {
  const auto start = try_evaluate(state, path) ? std::nullopt : find_local_start(state, path);
  if (!start) return path;
  const std::string variable = path.before(start->steps);
  if (!start->value.is_reference() || !start->value.address())
    throw Error(variable + " is a local variable that holds no object, and only the heap has a history");
  return Path::parse(to_string(start->value.address()) + path.text.substr(variable.size()));
}

}  // namespace heapreel::analysis
