#include "analysis/objects/path.h"

#include <fmt/format.h>

#include "analysis/objects/local_path.h"
#include "analysis/objects/names.h"
#include "hotspot/objects/containers.h"

namespace heapreel::analysis {
namespace {

std::string left_out_text(Address address) {
  return fmt::format("what was at {} is {}; {}", to_string(address), memory::kLeftOutAsGarbage,
                     memory::kHowToKeepGarbage);
}

using hotspot::ClassInfo;
using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::ObjectReader;
using hotspot::Type;
using hotspot::Value;
using protocol::PathStep;
using LiteralKind = Literal::Kind;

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

  void take_field(const Object& object) {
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
    no_such_field(mirrored != nullptr ? *mirrored->info : *object.type, mirrored != nullptr);
  }

  void take_key(const hotspot::Container& map) {
    std::optional<hotspot::Element> found;
    const auto look = [&](const hotspot::Element& entry) {
      if (compare(reader_, entry.key, step().index) == std::partial_ordering::equivalent) found = entry;
      return !found;
    };
    const std::vector<int32_t> hashes = step().index.hash_codes();
    for (const int32_t hash : hashes) {
      if (!found) map.for_each_near(hash, look);
    }
    // A number may also be a key's address.
    if (!found && (hashes.empty() || path_.text.compare(step().start, 3, "[0x") == 0)) map.for_each(look);
    if (!found || !found->slot) throw DeadEnd(path_.before(step_ + 1) + ": the map has no such key");
    go_through(found->owner, *found->slot);
  }

  void take_index(const Object& object) {
    const bool is_indexed = object.type->is_array() || object.type->extends("java.util.ArrayList") ||
                            object.type->extends("java.util.HashMap") ||
                            object.type->extends("java.util.concurrent.ConcurrentHashMap");
    const auto container = is_indexed ? hotspot::Container::of(reader_, object) : std::nullopt;
    if (container && container->kind() == hotspot::Container::Kind::kMap) return take_key(*container);
    const auto sequence = container ? container->as_sequence() : std::nullopt;
    if (!sequence) {
      throw DeadEnd(
          fmt::format("{} is a {}, which cannot be indexed: go through its fields", so_far(), object.type->name));
    }
    const Literal& index = step().index;
    if (index.kind != LiteralKind::kInteger || index.number < 0 || index.number >= sequence->length) {
      throw DeadEnd(fmt::format("{}: no such index, as the length is {}", path_.before(step_ + 1), sequence->length));
    }
    go_through(sequence->array, reader_.element(sequence->array, static_cast<uint32_t>(index.number)));
  }

  const State& state_;
  const ObjectReader& reader_;
  const Path& path_;
  bool hints_;
  size_t step_ = 0;
  Destination result_;
};

}  // namespace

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

std::optional<std::partial_ordering> compare(const ObjectReader& reader, Value value, const Literal& literal) {
  if (!value.is_reference()) return compare_primitive(value, literal);
  if (literal.kind == LiteralKind::kNull || !value.address()) {
    const bool both = literal.kind == LiteralKind::kNull && !value.address();
    return both ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  }
  auto object = reader.object_at(value.address());
  if (const auto boxed = object ? reader.unbox(*object) : std::nullopt) return compare_primitive(*boxed, literal);
  const bool is_enum = object && object->type->kind == hotspot::ClassKind::kEnum;
  if (literal.kind == LiteralKind::kInteger && !is_enum && literal.number == value.bits)
    return std::partial_ordering::equivalent;
  if (is_enum) object = reader.enum_name(*object);
  const bool textual =
      literal.kind == LiteralKind::kString || literal.kind == (is_enum ? LiteralKind::kName : LiteralKind::kCharacter);
  const auto units = object && textual ? reader.string_units(*object, literal.units.size() + 1) : std::nullopt;
  if (!units) return std::nullopt;
  return *units <=> literal.units;
}

}  // namespace heapreel::analysis
