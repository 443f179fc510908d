#include "analysis/leaks/dead_weak_entries.h"

#include <utility>

namespace heapreel::analysis {
namespace {

// A dead entry's value may have held another's key. Each such step takes the program one more collection, too.
constexpr int kMaxCollections = 3;

// What a weak map's entries look like: a weak reference to the key, with a value and the next entry of its bucket.
struct EntryShape {
  SlotCode next = kElementSlot;  // kElementSlot for every other class.
  bool is_jdks = false;

  static EntryShape of(const hotspot::ClassInfo& type) {
    if (type.kind != hotspot::ClassKind::kReference || !type.extends("java.lang.ref.WeakReference")) return {};
    const hotspot::FieldInfo* link = type.instance_field("next");
    if (link == nullptr || link->declarer->name == "java.lang.ref.Reference" || type.instance_field("value") == nullptr)
      return {};
    return {static_cast<SlotCode>(link->offset / 4), type.name == "java.util.WeakHashMap$Entry"};
  }
};

class WeakEntries {
 public:
  explicit WeakEntries(ObjectGraph& graph) : graph_(graph), dead_(graph.nodes()) {
    for (const auto* type : graph.types) shapes_.push_back(EntryShape::of(*type));
    for (NodeId node = 1; node < graph.nodes(); ++node) {
      if (shape_of(node).next == kElementSlot) continue;
      const Address key =
          graph.state.objects().field(graph.object(node), "referent").value_or(hotspot::Value{}).address();
      // Only the JDK's map is known to remove cleared entries. Another's that stay are a leak.
      if (key || shape_of(node).is_jdks) entries_.push_back({node, graph.index.find(key)});
    }
  }

  void drop_dead() {
    std::vector<bool> reached(graph_.nodes(), true);
    for (int round = 0; round < kMaxCollections && find_dead(reached); ++round) {
      unlink_dead();
      reached = reached_nodes();
    }
  }

 private:
  struct Entry {
    NodeId node;
    NodeId key;  // kNoNode unless it is in the graph.
  };

  const EntryShape& shape_of(NodeId node) const { return shapes_[graph_.type_numbers[node]]; }

  // Whether there are new ones.
  bool find_dead(const std::vector<bool>& reached) {
    successors_.clear();
    bool found = false;
    for (const auto& [node, key] : entries_) {
      if (!reached[node]) continue;
      NodeId& next = successors_[node] = kNoNode;
      for (uint32_t edge = graph_.edges.starts[node]; edge < graph_.edges.starts[node + 1]; ++edge) {
        if (graph_.slots[edge] == shape_of(node).next) next = graph_.edges.targets[edge];
      }
      if (key == kNoNode || !reached[key]) found = dead_[node] = true;
    }
    return found;
  }

  // The first entry that stays, from this one of a bucket on. Links are cut on the way, so even a ring of them ends.
  NodeId first_living(NodeId node, uint64_t& passed) {
    std::vector<NodeId> skipped;
    for (; node != kNoNode && dead_[node]; ++passed) {
      skipped.push_back(node);
      node = std::exchange(successors_.try_emplace(node, kNoNode).first->second, kNoNode);
    }
    for (const NodeId each : skipped) successors_[each] = node;
    return node;
  }

  void unlink_dead() {
    Edges& edges = graph_.edges;
    uint32_t kept = 0;
    for (NodeId node = 0; node < graph_.nodes(); ++node) {
      const uint32_t begin = std::exchange(edges.starts[node], kept);
      const uint32_t end = dead_[node] ? begin : edges.starts[node + 1];
      const bool is_table = node != kRootNode && graph_.type_of(node).is_array();
      uint64_t passed = 0;
      for (uint32_t edge = begin; edge < end; ++edge) {
        NodeId target = edges.targets[edge];
        if (dead_[target]) {
          const bool is_link = node != kRootNode && graph_.slots[edge] == shape_of(node).next;
          target = is_table || is_link ? first_living(target, passed) : kNoNode;
        }
        if (target == kNoNode) continue;
        edges.targets[kept] = target;
        graph_.slots[kept++] = graph_.slots[edge];
      }
      const uint64_t living = kept - edges.starts[node];
      if (is_table && passed > 0)
        graph_.words[node] = std::max<uint64_t>(graph_.words[node] * living / (living + passed), 1);
    }
    edges.starts.back() = kept;
    edges.targets.resize(kept);
    graph_.slots.resize(kept);
  }

  std::vector<bool> reached_nodes() const {
    std::vector<bool> reached(graph_.nodes());
    for (std::vector<NodeId> waiting = {kRootNode}; !waiting.empty();) {
      const NodeId node = waiting.back();
      waiting.pop_back();
      for (const NodeId target : graph_.edges.from(node)) {
        if (!reached[target]) waiting.push_back(target);
        reached[target] = true;
      }
    }
    return reached;
  }

  ObjectGraph& graph_;
  std::vector<EntryShape> shapes_;  // By type number.
  std::vector<Entry> entries_;
  std::vector<bool> dead_;
  std::unordered_map<NodeId, NodeId> successors_;
};

}  // namespace

void drop_dead_weak_entries(ObjectGraph& graph) {
  WeakEntries(graph).drop_dead();
}

}  // namespace heapreel::analysis
