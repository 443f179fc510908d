#include "analysis/objects/local_path.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/objects/dead_end.h"
#include "analysis/objects/names.h"
#include "analysis/objects/threads.h"
#include "analysis/state/marks.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

using protocol::Literal;
using protocol::Path;

ThreadView thread_named(const State& state, const Path& path) {
  const Literal& key = path.steps[1].index;
  const std::string name = hotspot::utf8_from_utf16(key.units);
  const auto is_meant = [&](const ThreadView& thread) {
    return key.kind == Literal::Kind::kInteger ? key.number == thread.object.value : thread.name == name;
  };
  std::vector<ThreadView> threads = threads_of(state, Unmounted::kLeftOut).threads;
  if (std::ranges::none_of(threads, is_meant)) threads = threads_of(state).threads;
  std::vector<std::string> others;
  others.reserve(threads.size());
  for (const ThreadView& thread : threads) others.push_back(thread.name);
  std::erase_if(threads, [&](const ThreadView& thread) { return !is_meant(thread); });
  if (threads.empty()) throw DeadEnd(path.before(2) + ": no such thread" + suggest(name, others));
  if (threads.size() == 1) return std::move(threads.front());
  throw DeadEnd(fmt::format("{} names {} threads: give an address, as in thread[{}]", path.before(2), threads.size(),
                            to_string(threads.front().object)));
}

std::optional<ThreadView> marked_thread(const State& state) {
  if (!state.timeline() || !requester_of(state.timeline()->recording(), state.epoch())) return std::nullopt;
  for (ThreadView& thread : threads_of(state, Unmounted::kLeftOut).threads) {
    if (thread.marked) return std::move(thread);
  }
  return std::nullopt;
}

// An object that is outside the heap has only its view.
LocalStart step_out_of_scalar(const ValueView& object, const Path& path, size_t step) {
  const ValueView* view = &object;
  for (; !view->address && (view->kind == ValueView::Kind::kFields || view->kind == ValueView::Kind::kSequence);
       ++step) {
    if (step == path.steps.size())
      throw DeadEnd(path.text + " is kept outside the heap by the JIT: name one of its fields");
    const protocol::PathStep& next = path.steps[step];
    auto child = std::ranges::find(view->children, next.field, &ValueView::label);
    if (view->kind == ValueView::Kind::kSequence && child != view->children.end()) {
      const bool is_index = next.index.kind == Literal::Kind::kInteger && next.index.number >= 0 &&
                            next.index.number < view->children.size();
      child = is_index ? child + static_cast<ptrdiff_t>(next.index.number) : view->children.end();
    }
    if (child == view->children.end()) throw DeadEnd(path.before(step + 1) + ": no such field or index");
    view = &*child;
  }
  if (view->kind == ValueView::Kind::kUnknown) throw DeadEnd(path.before(step) + " was discarded by the JIT");
  const bool is_primitive = view->kind == ValueView::Kind::kPrimitive && !view->address;
  return {is_primitive ? view->primitive : hotspot::Value::of(view->address), step};
}

// The innermost of that name.
std::optional<LocalStart> start_in(const ThreadView& thread, std::span<const std::vector<LocalVariable>> frames,
                                   const Path& path, size_t step) {
  const std::string& name = path.steps[step].field;
  for (const auto& locals : frames) {
    for (const LocalVariable& local : locals) {
      if (local.label() != name) continue;
      return local.value ? LocalStart{*local.value, step + 1} : step_out_of_scalar(local.view, path, step + 1);
    }
  }
  if (name != "exception" || thread.exceptions.empty()) return std::nullopt;
  return LocalStart{hotspot::Value::of(thread.exceptions.front().object), step + 1};
}

}  // namespace

bool names_thread(const Path& path) {
  return !path.address && path.steps.size() >= 2 && path.steps[0].field == "thread" && path.steps[1].field.empty();
}

std::optional<LocalStart> find_local_start(const State& state, const Path& path) {
  if (!names_thread(path)) {
    const auto thread = path.address ? std::nullopt : marked_thread(state);
    return thread ? start_in(*thread, thread->frame_locals, path, 0) : std::nullopt;
  }
  const ThreadView thread = thread_named(state, path);
  std::span frames(thread.frame_locals);
  size_t step = 2;
  if (step == path.steps.size()) return LocalStart{hotspot::Value::of(thread.object), step};
  if (path.steps[step].field.empty()) {
    const Literal& depth = path.steps[step++].index;
    if (depth.kind != Literal::Kind::kInteger || depth.number < 0 || depth.number >= frames.size())
      throw DeadEnd(fmt::format("{}: no such frame, as the thread has {}", path.before(step), frames.size()));
    frames = frames.subspan(static_cast<size_t>(depth.number), 1);
  }
  if (const auto start = step < path.steps.size() ? start_in(thread, frames, path, step) : std::nullopt) return start;
  std::vector<std::string> names;
  for (const auto& locals : frames) std::ranges::transform(locals, std::back_inserter(names), &LocalVariable::label);
  const std::string hint = step < path.steps.size() ? suggest(path.steps[step].field, names) : "";
  throw DeadEnd(path.before(step + 1) + " names no local variable" +
                (hint.empty() ? ": 'heapreel threads' lists them" : hint));
}

}  // namespace heapreel::analysis
