#include "analysis/graph/object_graph.h"

#include <algorithm>
#include <numeric>

#include "analysis/graph/trace_log.h"
#include "analysis/state/tracer.h"

namespace heapreel::analysis {
namespace {

SlotCode code_of(const hotspot::Slot& slot) {
  if (!slot.address) return kHiddenSlot + slot.index;
  return slot.field == nullptr ? kElementSlot : std::min<uint32_t>(slot.field->offset / 4, kHiddenSlot - 1);
}

}  // namespace

// Objects get their numbers only once all are found. What the trace saw is logged till then, as reading the heap again
// would mean unpacking it again.
struct ObjectGraph::Traced {
  explicit Traced(const State& source)
      : roots(roots_of(source)), log(source.heap_layout()), reached(source.heap_layout()) {
    hotspot::AddressBitmap permanent(source.heap_layout());
    for (const Root& root : roots) {
      log.add_edge(root.object, kElementSlot);
      if (root.type != nullptr) permanent.insert(root.object);
    }
    Tracer tracer(source, objects_of(roots));
    tracer.run(
        [&](const hotspot::Object& object, uint32_t type) { log.add_object(object, type); },
        [&](const hotspot::Reference& edge) {
          // Nearly every object has an edge to a permanent class, which changes no answer.
          if (edge.strength != hotspot::Strength::kStrong || (!edge.slot.address && permanent.contains(edge.target)))
            return;
          log.add_edge(edge.target, code_of(edge.slot));
          tracer.reach(edge.target);
        });
    types = tracer.types();
    reached = tracer.finish();
  }

  std::vector<Root> roots;
  TraceLog log;
  hotspot::AddressBitmap reached;
  std::vector<const hotspot::ClassInfo*> types;
};

ObjectGraph::ObjectGraph(const State& source) : ObjectGraph(source, Traced(source)) {}

ObjectGraph::ObjectGraph(const State& source, Traced traced)
    : state(source),
      roots(std::move(traced.roots)),
      index(source.heap_layout(), traced.reached),
      types(std::move(traced.types)) {
  if (traced.log.edges() >= UINT32_MAX) throw Error(kGraphTooLarge);
  const size_t count = size_t{index.size()} + 1;
  type_numbers = large_vector<uint32_t>(count);
  words = large_vector<uint32_t>(count);
  edges.starts = large_vector<uint32_t>(count + 1);
  NodeId node = kRootNode;
  traced.log.read(
      TraceLog::Reading::kKeep,
      [&](Address address, uint32_t type, uint32_t size) {
        node = index.find(address);
        type_numbers[node] = type;
        words[node] = size;
      },
      [&](Address, SlotCode) { ++edges.starts[node + 1]; });
  std::partial_sum(edges.starts.begin(), edges.starts.end(), edges.starts.begin());

  edges.targets = large_vector<NodeId>(edges.starts.back());
  slots = large_vector<SlotCode>(edges.starts.back());
  uint32_t next = 0;
  bool any_dangles = false;
  traced.log.read(
      TraceLog::Reading::kFree, [&](Address address, uint32_t, uint32_t) { next = edges.starts[index.find(address)]; },
      [&](Address target, SlotCode slot) {
        edges.targets[next] = index.find(target);
        any_dangles |= edges.targets[next] == kNoNode;
        slots[next++] = slot;
      });
  if (any_dangles) drop_dangling_edges();
}

void ObjectGraph::drop_dangling_edges() {
  uint32_t kept = 0;
  for (NodeId node = 0; node < nodes(); ++node) {
    for (uint32_t edge = std::exchange(edges.starts[node], kept); edge < edges.starts[node + 1]; ++edge) {
      if (edges.targets[edge] == kNoNode) continue;
      edges.targets[kept] = edges.targets[edge];
      slots[kept++] = slots[edge];
    }
  }
  edges.starts.back() = kept;
  edges.targets.resize(kept);
  slots.resize(kept);
}

hotspot::Object ObjectGraph::object(NodeId node) const {
  return state.objects().object_at(index.address_of(node)).value();
}

std::vector<uint64_t> retained_sizes(const ObjectGraph& graph, const DominatorTree& tree) {
  auto sizes = large_vector<uint64_t>(graph.nodes());
  for (size_t position = tree.order.size(); position-- > 1;) {
    const NodeId node = tree.order[position];
    sizes[node] += graph.size_of(node);
    sizes[tree.parents[node]] += sizes[node];
  }
  return sizes;
}

}  // namespace heapreel::analysis
