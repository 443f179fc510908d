#include "analysis/objects/threads.h"

#include <algorithm>
#include <set>

#include "analysis/objects/frozen_frames.h"
#include "analysis/objects/instances.h"
#include "analysis/objects/scalar_objects.h"
#include "analysis/state/marks.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

using format::ScalarObject;
using format::StackStatus;
using hotspot::Value;

constexpr const char* kVirtualThread = "java.lang.VirtualThread";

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

void drop_probe_frames(ThreadView& thread) {
  const auto count = std::ranges::find_if_not(thread.frames, &StackFrame::is_probe) - thread.frames.begin();
  const auto drop = [&](auto& list) { list.erase(list.begin(), list.begin() + count); };
  drop(thread.frames);
  drop(thread.frame_objects);
  drop(thread.frame_locals);
}

class ThreadReader {
 public:
  explicit ThreadReader(const State& state) : state_(state) {}

  std::vector<ThreadView> read(Unmounted unmounted) {
    format::for_each<format::Thread>(records_, [&](const format::Thread& record) { add_thread(record); });
    format::for_each<format::Root>(records_, [&](const format::Root& root) { add_root(root); });
    format::for_each<ScalarObject>(records_, [&](const ScalarObject& object) {
      Stack* const stack = stack_of(object.thread);
      if (stack != nullptr && object.slot >= 0)
        list_for(stack->view, object.depth).push_back({object.slot, scalars_.view(object), false, true});
    });
    format::for_each<format::Locals>(records_, [&](const format::Locals& locals) {
      Stack* const stack = stack_of(locals.thread);
      if (stack != nullptr && static_cast<size_t>(locals.depth) < stack->slots.size())
        stack->slots[locals.depth].take(locals);
    });
    note_mark();

    std::vector<ThreadView> threads;
    for (Stack& stack : stacks_) {
      if (stack.view.is_virtual) add_frozen(stack);
      threads.push_back(finish(std::move(stack)));
    }
    if (unmounted == Unmounted::kListed) add_unmounted(threads);
    return threads;
  }

 private:
  struct Stack {
    ThreadView view;
    std::vector<FrameSlots> slots;
  };

  Stack* stack_of(Address thread) {
    const auto index = index_of_.find(thread);
    return index != index_of_.end() ? &stacks_[index->second] : nullptr;
  }

  void add_thread(const format::Thread& record) {
    index_of_[record.object] = stacks_.size();
    Stack& stack = stacks_.emplace_back();
    stack.view = {.name = thread_name(state_, record.object),
                  .object = record.object,
                  .thread_id = record.thread_id,
                  .is_virtual = static_cast<bool>(record.carrier),
                  .carrier = record.carrier ? thread_name(state_, record.carrier) : "",
                  .stack_status = record.stack_status,
                  .frames = frames_.resolve(record.frames)};
    stack.view.frame_objects.resize(stack.view.frames.size());
    for (const StackFrame& frame : stack.view.frames) {
      stack.slots.push_back({variables_.at(format::item_at<uint64_t>(record.frames, stack.slots.size())),
                             frame.tier == format::Tier::kInterpreted});
    }
  }

  void add_root(const format::Root& root) {
    Stack* const stack = stack_of(root.thread);
    if (stack == nullptr || root.kind == format::RootKind::kThread) return;
    if (!state_.objects().is_used(root.object) || !state_.objects().object_at(root.object)) return;
    list_for(stack->view, root.depth)
        .push_back(
            {root.slot, brief_view(state_, Value::of(root.object)), root.kind == format::RootKind::kConservative});
  }

  // A virtual thread comes before its carrier, whose id it shares.
  void note_mark() {
    const auto requester =
        state_.timeline() ? requester_of(state_.timeline()->recording(), state_.epoch()) : std::nullopt;
    for (Stack& stack : stacks_) {
      if (!requester || stack.view.thread_id != requester->thread_id) continue;
      stack.view.marked = true;
      stack.view.exceptions = exception_chain(state_, requester->subject);
      return;
    }
  }

  // A virtual thread that runs again gets its frames back a few at a time. False if it has no chunks.
  bool add_frozen(Stack& stack) {
    ThreadView& thread = stack.view;
    const auto object = state_.objects().object_at(thread.object);
    const std::vector<hotspot::Object> chunks = object ? frozen_.chunks_of(*object) : std::vector<hotspot::Object>();
    const size_t live_frames = thread.frames.size();
    bool is_whole = thread.carrier.empty() || thread.stack_status == StackStatus::kTruncated;
    for (const hotspot::Object& chunk : chunks) {
      is_whole = is_whole && frozen_.walk(chunk, thread.frames, stack.slots);
      state_.objects().for_each_reference(chunk, [&](const hotspot::Reference& reference) {
        if (reference.slot.field != nullptr) return;
        thread.other_objects.push_back({-1, brief_view(state_, Value::of(reference.target)), reference.conservative});
      });
    }
    if (thread.frames.size() > live_frames)
      thread.stack_status = is_whole ? StackStatus::kComplete : StackStatus::kTruncated;
    thread.frame_objects.resize(thread.frames.size());
    return !chunks.empty();
  }

  void add_unmounted(std::vector<ThreadView>& threads) {
    if (state_.classes().named(hotspot::class_display_name(hotspot::kVirtualThreadContinuation)).empty()) return;
    instances_of(state_, kVirtualThread, false, Population::kReachable).addresses.for_each([&](Address address) {
      Stack stack{{.name = thread_name(state_, address),
                   .object = address,
                   .is_virtual = true,
                   .stack_status = StackStatus::kFailed}};
      if (!index_of_.contains(address) && add_frozen(stack)) threads.push_back(finish(std::move(stack)));
    });
  }

  void resolve_scalar(ThreadView& thread, int32_t depth, uint64_t id, LocalVariable& variable) {
    if (const ScalarObject* const object = scalars_.find(thread.object, depth, id)) {
      variable.view = scalars_.view(*object);
      variable.scalar_replaced = variable.view.kind != ValueView::Kind::kUnknown;
      return;
    }
    // To list its roots, the VM has put it in the heap.
    for (const HeldObject& held : thread.frame_objects[depth]) {
      if (held.slot != variable.slot || held.conservative || !state_.has_exact_roots()) continue;
      variable.value = Value::of(held.value.address);
      variable.view = held.value;
    }
  }

  ThreadView finish(Stack stack) {
    ThreadView& thread = stack.view;
    thread.frame_locals = read_locals(state_, stack.slots, [&](int32_t depth, uint64_t id, LocalVariable& variable) {
      resolve_scalar(thread, depth, id, variable);
    });
    if (thread.stack_status == StackStatus::kTruncated) thread.missing = "outer frames are missing";
    if (thread.stack_status == StackStatus::kFailed) {
      thread.missing = thread.thread_id == 0 && thread.is_virtual ? "it is not mounted, so its frames are missing"
                                                                  : "its stack could not be walked";
    }
    drop_repeats(thread.other_objects);
    for (auto& held : thread.frame_objects) drop_repeats(held);
    drop_probe_frames(thread);
    return std::move(thread);
  }

  const State& state_;
  const format::Bytes records_ = state_.root_records();
  const FrameTable frames_{records_};
  const VariableTable variables_{records_};
  ScalarObjects scalars_{state_};
  FrozenFrames frozen_{state_};
  std::vector<Stack> stacks_;
  std::map<Address, size_t> index_of_;
};

}  // namespace

ThreadDump threads_of(const State& state, Unmounted unmounted) {
  return {ThreadReader(state).read(unmounted), state.has_exact_roots()};
}

}  // namespace heapreel::analysis
