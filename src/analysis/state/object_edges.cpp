#include "analysis/state/object_edges.h"

namespace heapreel::analysis {

using hotspot::Object;
using hotspot::Reference;

namespace {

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

}  // namespace heapreel::analysis
