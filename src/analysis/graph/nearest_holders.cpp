#include "analysis/graph/nearest_holders.h"

#include "analysis/graph/look_ahead.h"
#include "analysis/graph/static_paths.h"
#include "analysis/state/large_vector.h"

namespace heapreel::analysis {
namespace {

class HolderSearch {
 public:
  explicit HolderSearch(const ObjectGraph& graph) : graph_(graph), holders_(large_vector(graph.nodes(), kNoNode)) {
    reserve_large(queue_, graph.nodes());
  }

  std::vector<NodeId> run(const HolderStarts& starts) {
    const std::array groups = {&starts.of_program, &starts.of_jdk};
    holders_[kRootNode] = kRootNode;
    for (const auto* classes : groups) {
      for (const HolderStarts::Class& type : *classes) holders_[type.mirror] = kRootNode;
    }
    for (const auto* classes : groups) {
      for (const HolderStarts::Class& type : *classes) expand(type.mirror, type.first_static, kHiddenSlot);
      spread();
    }
    expand(kRootNode);
    spread();
    for (const auto* classes : groups) {
      for (const HolderStarts::Class& type : *classes) expand(type.mirror);
    }
    spread();
    return std::move(holders_);
  }

 private:
  void expand(NodeId node, uint32_t first_slot = 0, uint32_t end_slot = UINT32_MAX) {
    for (uint32_t edge = graph_.edges.starts[node]; edge < graph_.edges.starts[node + 1]; ++edge) {
      const NodeId target = graph_.edges.targets[edge];
      if (holders_[target] != kNoNode || graph_.slots[edge] < first_slot || graph_.slots[edge] >= end_slot) continue;
      holders_[target] = node;
      queue_.push_back(target);
    }
  }

  void spread() {
    for (size_t next = 0; next < queue_.size(); ++next) {
      prefetch_search(graph_, std::span(queue_).subspan(next), holders_);
      expand(queue_[next]);
    }
    queue_.clear();
  }

  const ObjectGraph& graph_;
  std::vector<NodeId> holders_;
  std::vector<NodeId> queue_;
};

}  // namespace

HolderStarts holder_starts(const ObjectGraph& graph) {
  // By name, so that ties fall the same way in every state.
  auto classes = graph.state.classes().all();
  std::stable_sort(classes.begin(), classes.end(), [](auto* a, auto* b) { return a->info->name < b->info->name; });
  HolderStarts starts;
  for (const auto* type : classes) {
    const NodeId mirror = graph.index.find(type->mirror);
    if (mirror == kNoNode) continue;
    uint32_t first_static = kHiddenSlot;
    for (const hotspot::FieldInfo* field : type->info->static_fields)
      first_static = std::min(first_static, field->offset / 4);
    auto& group = is_program_class(graph.state, *type->info) ? starts.of_program : starts.of_jdk;
    group.push_back({mirror, static_cast<SlotCode>(first_static)});
  }
  return starts;
}

std::vector<NodeId> nearest_holders(const ObjectGraph& graph, const HolderStarts& starts) {
  return HolderSearch(graph).run(starts);
}

}  // namespace heapreel::analysis
