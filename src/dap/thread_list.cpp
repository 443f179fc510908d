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

// A store names a platform thread by the kernel's id, which a virtual thread only borrows.
uint64_t ThreadList::id_of(bool is_java_id, uint64_t number) {
  return ids_.try_emplace({is_java_id, number}, ids_.size() + 1).first->second;
}

void ThreadList::show(const Stop& stop, uint64_t preferred) {
  if (state_ != stop.state) {
    const State& state = *stop.state;
    const bool is_small = state.used_bytes() <= kLargestWalkedHeap;
    analysis::ThreadDump dump =
        threads_of(state, is_small ? analysis::Unmounted::kListed : analysis::Unmounted::kLeftOut);
    std::vector<ShownThread> threads;
    for (analysis::ThreadView& view : dump.threads) {
      const auto object = state.objects().object_at(view.object);
      const bool has_java_id = object && (view.is_virtual || view.thread_id == 0);
      const uint64_t number = has_java_id ? state.objects().integer_field(*object, "tid") : view.thread_id;
      ShownThread& thread = threads.emplace_back(ShownThread{id_of(has_java_id, number), {}, std::move(view)});
      const auto& exceptions = thread.view.exceptions;
      if (!exceptions.empty() && !exceptions[0].frames.empty() && has_uncaught_mark(state))
        show_stack(thread, ShownThread::Stack::kUnwound, exceptions[0].frames);
    }
    of_state_ = std::move(threads);
    state_ = stop.state;
  }
  threads_ = of_state_;
  if (!stop.store && threads_.empty())
    threads_.push_back({id_of(true, UINT64_MAX), {}, {.name = "(no threads)", .missing = "this state has no stacks"}});
  focus_ = stop.store ? add_writer(stop.store->writer) : choose_focus(preferred);
}

size_t ThreadList::add_writer(const analysis::LoggedWrite& writer) {
  const auto is_virtual_namesake = [&](const ShownThread& each) {
    return each.view.is_virtual && each.view.name == writer.thread;
  };
  const bool is_virtual = std::ranges::count_if(threads_, is_virtual_namesake) == 1;
  const uint64_t id =
      is_virtual ? std::ranges::find_if(threads_, is_virtual_namesake)->id : id_of(false, writer.thread_id);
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
