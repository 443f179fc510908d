#include "analysis/state/reachability.h"

#include "analysis/state/tracer.h"

namespace heapreel::analysis {
namespace {

using hotspot::AddressBitmap;
using hotspot::Object;
using hotspot::Reference;

// Once a collection has found a finalizer's object dead, it sets Reference.next, and from then on holds it firmly.
bool awaits_finalizer(const State& state, const Object& reference) {
  if (reference.type->kind != hotspot::ClassKind::kReference ||
      !reference.type->extends("java.lang.ref.FinalReference"))
    return false;
  // Finalizer hides that field with one of its own.
  for (const hotspot::FieldInfo* field : reference.type->reference_fields) {
    if (field->name != "next") continue;
    return state.objects()
               .read(hotspot::ObjectReader::slot_of(reference.address, *field))
               .value_or(hotspot::Value{})
               .bits != 0;
  }
  return false;
}

}  // namespace

bool is_permanent(const State& state, const hotspot::ClassTable::Entry& type) {
  const auto mirror = state.objects().object_at(type.mirror);
  if (!mirror) return false;
  const auto loader = state.objects().object_field(*mirror, "classLoader");
  if (!loader) return true;
  const std::string& name = loader->type->name;
  return name.starts_with("jdk.internal.loader.ClassLoaders$") || name.starts_with("sun.misc.Launcher$");
}

std::vector<Root> roots_of(const State& state) {
  std::vector<Root> roots;
  for (const auto* type : state.classes().all()) {
    if (is_permanent(state, *type)) roots.push_back({{format::RootKind::kOther, type->mirror}, type->info.get()});
  }
  format::for_each<format::Root>(state.root_records(), [&](const format::Root& root) {
    const bool doubtful = root.kind == format::RootKind::kConservative;
    if (!doubtful || (state.objects().is_used(root.object) && state.objects().object_at(root.object))) {
      roots.push_back({root});
    }
  });
  return roots;
}

std::vector<Address> objects_of(const std::vector<Root>& roots) {
  std::vector<Address> objects;
  objects.reserve(roots.size());
  for (const Root& root : roots) objects.push_back(root.object);
  return objects;
}

void for_each_edge(const State& state, const Object& object, FunctionRef<void(const Reference&)> visit) {
  const auto visit_hidden = [&](HiddenEdge edge, Address target) {
    if (target) visit({{.type = hotspot::Type::kReference, .index = edge}, target});
  };
  const auto mirror_of = [&](const hotspot::ClassInfo& type) {
    const auto* entry = state.objects().class_at(type.klass);
    return entry != nullptr ? entry->mirror : Address();
  };
  if (awaits_finalizer(state, object)) {
    state.objects().for_each_reference(object, [&](Reference edge) {
      if (edge.slot.field != nullptr && edge.slot.field->name == "referent") edge.strength = hotspot::Strength::kStrong;
      visit(edge);
    });
  } else {
    state.objects().for_each_reference(object, visit);
  }
  visit_hidden(kClassEdge, mirror_of(*object.type));
  if (const auto* mirrored = state.objects().mirrored_class(object)) {
    visit_hidden(kConstantsEdge, mirrored->constants);
    if (mirrored->info->super) visit_hidden(kSuperclassEdge, mirror_of(*mirrored->info->super));
  }
}

AddressBitmap trace(const State& state, std::span<const Address> starts, hotspot::Strength weakest,
                    FunctionRef<void(const Object&)> visit) {
  Tracer tracer(state, starts);
  tracer.run([&](const Object& object, uint32_t) { visit(object); },
             [&](const Reference& edge) {
               if (edge.strength <= weakest) tracer.reach(edge.target);
             });
  return tracer.finish();
}

AddressBitmap trace_through(const State& state, std::span<const Address> starts,
                            FunctionRef<bool(const Reference&)> follows, FunctionRef<void(const Object&)> visit,
                            FunctionRef<Address()> next_start) {
  Tracer tracer(state, starts);
  do {
    tracer.run([&](const Object& object, uint32_t) { visit(object); },
               [&](const Reference& edge) {
                 if (!tracer.has_reached(edge.target) && follows(edge)) tracer.reach(edge.target);
               });
  } while (tracer.go_on_from(next_start()));
  return tracer.finish();
}

const AddressBitmap& reachable_objects(const State& state) {
  if (!state.reachable_) state.reachable_ = trace(state, objects_of(roots_of(state)), hotspot::Strength::kSoft);
  return *state.reachable_;
}

}  // namespace heapreel::analysis
