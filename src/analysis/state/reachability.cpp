#include "analysis/state/reachability.h"

#include <set>
#include <utility>

#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

using hotspot::AddressBitmap;
using hotspot::Object;
using hotspot::Reference;

// Objects waiting to be visited. They are handed out a stretch of heap at a time, sweeping up and down like a lift,
// since a jump to another stretch may cost a decompression.
class Sweep {
 public:
  explicit Sweep(const format::HeapLayout& heap) : waiting_(heap) {}

  void add(Address address) {
    const uint64_t stretch = address.value / kStretch;
    if (stretch == current_) {
      near_.push_back(address);
    } else if (waiting_.insert(address) && std::exchange(recently_added_[stretch % kRecent], stretch) != stretch) {
      stretches_.insert(stretch);
    }
  }

  // Null at the end.
  Address take() {
    if (near_.empty() && !advance()) return {};
    const Address address = near_.back();
    near_.pop_back();
    return address;
  }

 private:
  static constexpr uint64_t kStretch = format::kFullChunkSize;

  static constexpr size_t kRecent = 4096;

  bool advance() {
    if (stretches_.empty()) return false;
    auto next = stretches_.lower_bound(current_);
    if (next == stretches_.end()) upwards_ = false;
    if (next == stretches_.begin()) upwards_ = true;
    if (!upwards_) --next;
    current_ = *next;
    recently_added_[current_ % kRecent] = 0;
    stretches_.erase(next);
    const Address end((current_ + 1) * kStretch);
    for (Address each = waiting_.first_in({end - kStretch, end}); each; each = waiting_.first_in({each, end})) {
      waiting_.erase(each);
      near_.push_back(each);
    }
    return true;
  }

  AddressBitmap waiting_;
  std::set<uint64_t> stretches_;
  std::vector<Address> near_;
  uint64_t current_ = 0;
  std::array<uint64_t, kRecent> recently_added_{};  // Some of stretches_, to spare searching it.
  bool upwards_ = true;
};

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
  return trace_through(
      state, starts, [&](const Reference& edge) { return edge.strength <= weakest; }, visit);
}

AddressBitmap trace_through(const State& state, std::span<const Address> starts,
                            FunctionRef<bool(const Reference&)> follows, FunctionRef<void(const Object&)> visit,
                            FunctionRef<Address()> next_start) {
  AddressBitmap seen(state.heap_layout());
  std::vector<Address> not_objects;
  Sweep sweep(state.heap_layout());
  ProgressMeter meter(state.progress(), "tracing objects", state.used_bytes());
  for (const Address start : starts) {
    if (seen.insert(start)) sweep.add(start);
  }
  const auto take = [&] {
    if (const Address waiting = sweep.take()) return waiting;
    const Address start = next_start();
    seen.insert(start);
    return start;
  };
  while (const Address address = take()) {
    const auto object = state.objects().object_at(address);
    if (!object) {
      not_objects.push_back(address);
      continue;
    }
    visit(*object);
    for_each_edge(state, *object, [&](const Reference& edge) {
      if (seen.contains(edge.target) || !follows(edge)) return;
      if (seen.insert(edge.target)) sweep.add(edge.target);
    });
    meter.advance(object->size);
  }
  for (const Address address : not_objects) seen.erase(address);
  return seen;
}

const AddressBitmap& reachable_objects(const State& state) {
  if (!state.reachable_) state.reachable_ = trace(state, objects_of(roots_of(state)), hotspot::Strength::kSoft);
  return *state.reachable_;
}

}  // namespace heapreel::analysis
