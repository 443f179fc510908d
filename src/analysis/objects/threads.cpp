#include "analysis/objects/threads.h"

#include <algorithm>
#include <set>

#include "analysis/objects/instances.h"

namespace heapreel::analysis {
namespace {

using format::ScalarObject;
using format::ScalarValue;
using format::StackStatus;
using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::Value;

constexpr const char* kVirtualThread = "java.lang.VirtualThread";
constexpr int kMaxScalarNesting = 3;

std::vector<HeldObject>& list_for(ThreadView& thread, int32_t depth) {
  const bool in_frame = depth >= 0 && static_cast<size_t>(depth) < thread.frames.size();
  return in_frame ? thread.frame_objects[depth] : thread.other_objects;
}

// One mention of an object in a list is enough, unless it is in two local variables.
void drop_repeats(std::vector<HeldObject>& held) {
  std::stable_sort(held.begin(), held.end(), [](const HeldObject& a, const HeldObject& b) {
    return static_cast<uint32_t>(a.slot) < static_cast<uint32_t>(b.slot);
  });
  std::set<Address> seen;
  std::vector<HeldObject> kept;
  for (HeldObject& each : held) {
    if (seen.insert(each.value.address).second || each.slot >= 0 || each.scalar_replaced)
      kept.push_back(std::move(each));
  }
  held = std::move(kept);
}

class ScalarObjects {
 public:
  explicit ScalarObjects(const State& state) : state_(state) {
    format::for_each<ScalarObject>(state.root_records(), [&](const ScalarObject& object) {
      by_place_.emplace(std::tuple(object.thread, object.depth, object.id), object);
    });
  }

  ValueView view(const ScalarObject& object) {
    opened_ = {object.id};
    return view(object, 0);
  }

 private:
  ValueView view(const ScalarObject& object, int nesting) {
    const auto mirror = state_.objects().object_at(object.mirror);
    const auto* type = mirror ? state_.objects().mirrored_class(*mirror) : nullptr;
    if (type == nullptr) return {.kind = ValueView::Kind::kUnknown};
    const hotspot::ClassInfo& info = *type->info;
    std::vector<const FieldInfo*> fields = info.instance_fields;
    std::sort(fields.begin(), fields.end(), [](auto* a, auto* b) { return a->offset < b->offset; });
    const size_t count = object.values.size() / sizeof(ScalarValue);

    ValueView result{.kind = info.is_array() ? ValueView::Kind::kSequence : ValueView::Kind::kFields,
                     .type = info.name};
    if (info.is_array()) result.length = count;
    // Values that do not line up with the fields are better left out.
    const bool aligned = info.is_array() || count == fields.size();
    for (size_t index = 0; index < (info.is_array() ? count : fields.size()); ++index) {
      const ScalarValue value = aligned ? format::item_at<ScalarValue>(object.values, index) : ScalarValue{};
      result.children.push_back(
          view(object, value, info.is_array() ? info.element_type : fields[index]->type, nesting));
      if (!info.is_array()) result.children.back().label = fields[index]->name;
    }
    return result;
  }

  ValueView view(const ScalarObject& holder, ScalarValue value, hotspot::Type type, int nesting) {
    const bool reference = type == hotspot::Type::kReference;
    if (value.kind == (reference ? ScalarValue::Kind::kReference : ScalarValue::Kind::kBits)) {
      const uint32_t unused_bits = reference ? 0 : 64 - 8 * state_.objects().size_of(type);
      return brief_view(state_, {type, value.value << unused_bits >> unused_bits});
    }
    const auto inner = by_place_.find({holder.thread, holder.depth, static_cast<uint32_t>(value.value)});
    if (value.kind == ScalarValue::Kind::kScalarObject && inner != by_place_.end() && nesting < kMaxScalarNesting) {
      if (opened_.insert(inner->second.id).second) return view(inner->second, nesting + 1);
    }
    return {.kind = ValueView::Kind::kUnknown, .type = name_of(type)};
  }

  const State& state_;
  std::map<std::tuple<Address, int32_t, uint32_t>, ScalarObject> by_place_;
  // Objects may hold each other, so each is opened once.
  std::set<uint32_t> opened_;
};

// What a virtual thread's frozen frames hold. False if it has none.
bool add_frozen_objects(const State& state, const Object& virtual_thread, ThreadView& thread) {
  const hotspot::ObjectReader& reader = state.objects();
  const auto continuation = reader.object_field(virtual_thread, "cont");
  if (!continuation || reader.integer_field(*continuation, "done") != 0) return false;
  std::set<Address> seen;
  for (auto chunk = reader.object_field(*continuation, "tail"); chunk && seen.insert(chunk->address).second;
       chunk = reader.object_field(*chunk, "parent")) {
    reader.for_each_reference(*chunk, [&](const hotspot::Reference& reference) {
      if (reference.slot.field != nullptr) return;
      thread.other_objects.push_back({-1, brief_view(state, Value::of(reference.target)), reference.conservative});
    });
  }
  return !seen.empty();
}

ThreadView view_of_thread(const State& state, const format::Thread& record, const FrameTable& frames) {
  ThreadView thread{.name = thread_name(state, record.object),
                    .object = record.object,
                    .thread_id = record.thread_id,
                    .is_virtual = static_cast<bool>(record.carrier),
                    .carrier = record.carrier ? thread_name(state, record.carrier) : "",
                    .stack_status = record.stack_status,
                    .frames = frames.resolve(record.frames)};
  thread.frame_objects.resize(thread.frames.size());
  if (record.stack_status == StackStatus::kFailed) thread.missing = "its stack could not be walked";
  if (record.stack_status == StackStatus::kTruncated) thread.missing = "outer frames are missing";
  const auto object = state.objects().object_at(record.object);
  if (object && thread.is_virtual) add_frozen_objects(state, *object, thread);
  return thread;
}

void add_unmounted(const State& state, const std::map<Address, size_t>& listed, std::vector<ThreadView>& threads) {
  if (state.classes().named(kVirtualThread).empty()) return;
  instances_of(state, kVirtualThread, false, Population::kReachable).addresses.for_each([&](Address address) {
    const auto object = state.objects().object_at(address);
    ThreadView thread{.name = thread_name(state, address),
                      .object = address,
                      .is_virtual = true,
                      .stack_status = StackStatus::kFailed,
                      .missing = "it is not mounted, so its frames are missing"};
    if (object && !listed.contains(address) && add_frozen_objects(state, *object, thread)) {
      threads.push_back(std::move(thread));
    }
  });
}

}  // namespace

std::string thread_name(const State& state, Address thread) {
  constexpr size_t kMaxLength = 1024;
  const hotspot::ObjectReader& reader = state.objects();
  const auto object = reader.object_at(thread);
  if (!object) return "?";
  // Thread's own fields come first, before any of the same name in a subclass.
  const auto& fields = object->type->reference_fields;
  const auto field = std::find_if(fields.begin(), fields.end(), [](auto* each) { return each->name == "name"; });
  const auto value =
      field != fields.end() ? reader.read(hotspot::ObjectReader::slot_of(thread, **field)) : std::nullopt;
  const auto string = reader.object_at(value.value_or(Value{}).address());
  const std::string name = string ? reader.text(*string, kMaxLength).value_or("") : "";
  return name.empty() ? "#" + std::to_string(reader.integer_field(*object, "tid")) : name;
}

ThreadDump threads_of(const State& state, Unmounted unmounted) {
  const format::Bytes records = state.root_records();
  const FrameTable frames(records);
  std::vector<ThreadView> threads;
  std::map<Address, size_t> index_of;
  format::for_each<format::Thread>(records, [&](const format::Thread& record) {
    index_of[record.object] = threads.size();
    threads.push_back(view_of_thread(state, record, frames));
  });

  format::for_each<format::Root>(records, [&](const format::Root& root) {
    const auto index = index_of.find(root.thread);
    if (index == index_of.end() || root.kind == format::RootKind::kThread) return;
    if (!state.objects().is_used(root.object) || !state.objects().object_at(root.object)) return;
    list_for(threads[index->second], root.depth)
        .push_back(
            {root.slot, brief_view(state, Value::of(root.object)), root.kind == format::RootKind::kConservative});
  });
  ScalarObjects scalars(state);
  format::for_each<ScalarObject>(records, [&](const ScalarObject& object) {
    const auto index = index_of.find(object.thread);
    if (index == index_of.end() || object.slot < 0) return;
    list_for(threads[index->second], object.depth).push_back({object.slot, scalars.view(object), false, true});
  });

  if (unmounted == Unmounted::kListed) add_unmounted(state, index_of, threads);
  for (ThreadView& thread : threads) {
    drop_repeats(thread.other_objects);
    for (auto& held : thread.frame_objects) drop_repeats(held);
    const auto probe_frames = std::ranges::find_if_not(thread.frames, &StackFrame::is_probe) - thread.frames.begin();
    thread.frames.erase(thread.frames.begin(), thread.frames.begin() + probe_frames);
    thread.frame_objects.erase(thread.frame_objects.begin(), thread.frame_objects.begin() + probe_frames);
    thread.frame_locals.resize(thread.frames.size());
  }
  return {std::move(threads), state.has_exact_roots()};
}

}  // namespace heapreel::analysis
