#include "analysis/state/reachability.h"

#include "analysis/state/tracer.h"

namespace heapreel::analysis {

using hotspot::AddressBitmap;
using hotspot::Object;
using hotspot::Reference;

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
