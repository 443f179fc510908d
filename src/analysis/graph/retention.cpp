#include "analysis/graph/retention.h"

#include <algorithm>

#include "analysis/graph/chain_dating.h"
#include "analysis/objects/threads.h"

namespace heapreel::analysis {
namespace {

using hotspot::Object;
using hotspot::Reference;
using hotspot::Strength;

// Finds the object's place in the dominator tree in one trace, without the memory that the whole tree takes. All its
// dominators are on the chain: they are the objects that nothing leads past. What is first reached from the object
// itself, once all else has been traced, is what it retains.
void find_dominance(const State& state, const std::vector<Root>& roots, std::span<const Address> chain,
                    Retention& result) {
  hotspot::AddressBitmap on_chain(state.heap_layout());
  hotspot::AddressBitmap met(state.heap_layout());
  for (const Address each : chain) on_chain.insert(each);
  size_t met_ahead = 0;
  const auto stops_at = [&](Address target) {
    if (!on_chain.contains(target)) return false;
    if (met.insert(target)) ++met_ahead;
    return true;
  };
  std::vector<Address> starts = objects_of(roots);
  std::erase_if(starts, stops_at);

  size_t started = 0;
  trace_through(
      state, starts,
      [&](const Reference& edge) { return edge.strength == Strength::kStrong && !stops_at(edge.target); },
      [&](const Object& object) {
        if (started < chain.size()) return;
        result.retained_bytes += object.size;
        ++result.retained_objects;
      },
      [&] {
        if (started == chain.size()) return Address();
        const Address next = chain[started++];
        if (--met_ahead == 0 && started < chain.size()) result.dominator = next;
        return next;
      });
}

ChainStart::Kind start_kind(const RootChain& chain) {
  using Kind = ChainStart::Kind;
  if (chain.root.type != nullptr)
    return !chain.links.empty() && chain.links.front().is_static() ? Kind::kStatic : Kind::kClass;
  switch (chain.root.kind) {
    case format::RootKind::kThread:
      return Kind::kThread;
    case format::RootKind::kStackLocal:
      return Kind::kStackLocal;
    case format::RootKind::kJniLocal:
      return Kind::kJniLocal;
    case format::RootKind::kJniGlobal:
      return Kind::kJniGlobal;
    case format::RootKind::kConservative:
      return Kind::kConservative;
    default:
      return Kind::kVm;
  }
}

ChainStart start_of(const State& state, const RootChain& chain) {
  const Root& root = chain.root;
  ChainStart start{.kind = start_kind(chain),
                   .address = root.object,
                   .object = brief_view(state, hotspot::Value::of(root.object)),
                   .slot = root.slot};
  if (!root.thread) return start;
  start.thread = thread_name(state, root.thread);
  format::for_each<format::Thread>(state.root_records(), [&](const format::Thread& thread) {
    if (thread.object != root.thread) return;
    const auto frames = FrameTable(state.root_records()).resolve(thread.frames);
    if (root.depth >= 0 && static_cast<size_t>(root.depth) < frames.size()) start.frame = frames[root.depth];
  });
  return start;
}

std::vector<LinkRun> runs_of(const std::vector<ChainLink>& links) {
  constexpr size_t kShortestRun = 4;
  std::vector<LinkRun> runs;
  for (size_t first = 0; first < links.size(); first += runs.back().count) {
    const hotspot::FieldInfo* field = links[first].reference.slot.field;
    size_t end = first + 1;
    while (end < links.size() && field != nullptr && links[end].reference.slot.field == field &&
           links[end].skipped_before == 0)
      ++end;
    runs.push_back({first, end - first < kShortestRun ? 1 : end - first});
  }
  return runs;
}

}  // namespace

Retention retention_of(const State& state, const Object& object) {
  Retention result;
  const std::vector<Root> roots = roots_of(state);
  if (auto chain = find_root_chain(state, roots, object.address)) {
    result.root = start_of(state, *chain);
    find_dominance(state, roots, chain->objects, result);
    if (result.dominator) result.dominator_view = brief_view(state, hotspot::Value::of(result.dominator));
    if (state.timeline()) result.since = date_chain(state, *chain);
    result.links = std::move(chain->links);
    result.runs = runs_of(result.links);
  } else if (trace(state, objects_of(roots), Strength::kWeak).contains(object.address)) {
    result.held = reachable_objects(state).contains(object.address) ? Strength::kSoft : Strength::kWeak;
  }
  const bool sure = result.root && result.root->kind != ChainStart::Kind::kConservative;
  result.may_miss_jni_global = !sure && state.timeline() && !state.has_exact_roots();
  return result;
}

}  // namespace heapreel::analysis
