#include "dap/thread_list.h"

#include <fmt/format.h>

#include "protocol/mark_pattern.h"

namespace heapreel::dap {
namespace {

// Listing the virtual threads that are not mounted takes a walk of the heap, which a step has little time for.
constexpr uint64_t kLargestWalkedHeap = 8 << 20;

bool has_uncaught_mark(const State& state) {
  const std::vector<std::string> marks = state.timeline()->recording().marks(state.epoch());
  return std::ranges::find(marks, protocol::kUncaughtMark) != marks.end();
}

void show_stack(ShownThread& thread, ShownThread::Stack stack, std::vector<analysis::StackFrame> frames) {
  thread.stack = stack;
  thread.view.frames = std::move(frames);
  thread.view.frame_locals.assign(thread.view.frames.size(), {});
  thread.view.frame_objects.assign(thread.view.frames.size(), {});
  thread.view.missing.clear();
}

}  // namespace

void ThreadList::show(const Stop& stop, uint64_t preferred) {
  if (state_ != stop.state) {
    const State& state = *stop.state;
    const bool is_small = state.used_bytes() <= kLargestWalkedHeap;
    analysis::ThreadDump dump =
        threads_of(state, is_small ? analysis::Unmounted::kListed : analysis::Unmounted::kLeftOut);
    std::vector<ShownThread> threads;
    for (analysis::ThreadView& view : dump.threads) {
      const uint64_t id = ids_.of(state, view);
      ShownThread& thread = threads.emplace_back(ShownThread{id, {}, std::move(view)});
      const auto& exceptions = thread.view.exceptions;
      if (!exceptions.empty() && !exceptions[0].frames.empty() && has_uncaught_mark(state))
        show_stack(thread, ShownThread::Stack::kUnwound, exceptions[0].frames);
    }
    of_state_ = std::move(threads);
    state_ = stop.state;
  }
  threads_ = of_state_;
  if (!stop.store && threads_.empty())
    threads_.push_back({ids_.fresh(), {}, {.name = "(no threads)", .missing = "this state has no stacks"}});
  focus_ = stop.store ? add_writer(stop.store->writer) : choose_focus(preferred);
}

size_t ThreadList::add_writer(const analysis::LoggedWrite& writer) {
  const bool is_on_carrier = std::ranges::any_of(threads_, [&](const ShownThread& each) {
    if (each.view.thread_id != writer.thread_id) return false;
    const auto object = state_->objects().object_at(each.view.object);
    return object && object->type->name == "jdk.internal.misc.CarrierThread" && each.view.name != writer.thread;
  });
  const uint64_t id = ids_.of(writer, is_on_carrier);
  auto thread = std::ranges::find(threads_, id, &ShownThread::id);
  if (thread == threads_.end()) thread = threads_.insert(threads_.begin(), {id});
  thread->view = {.name = writer.thread};
  show_stack(*thread, ShownThread::Stack::kOfStore, writer.frames);
  if (writer.stack_status != format::StackStatus::kComplete)
    thread->view.missing = writer.frames.empty() ? "its stack could not be walked" : "callers not logged";
  return thread - threads_.begin();
}

size_t ThreadList::choose_focus(uint64_t preferred) const {
  const auto claim = [&](const ShownThread& thread) {
    const auto& frames = thread.view.frames;
    const bool runs_program =
        std::ranges::any_of(frames, [](const auto& each) { return each.is_java && !each.is_in_jdk(); });
    return std::tuple(thread.view.marked, runs_program, thread.id == preferred, !frames.empty());
  };
  return std::ranges::max_element(threads_, {}, claim) - threads_.begin();
}

const ShownThread& ThreadList::at(uint64_t id) const {
  const auto found = std::ranges::find(threads_, id, &ShownThread::id);
  if (found == threads_.end()) throw Error(fmt::format("there is no thread {} at this stop", id));
  return *found;
}

}  // namespace heapreel::dap
