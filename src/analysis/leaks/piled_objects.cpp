#include "analysis/leaks/piled_objects.h"

#include <random>

#include "analysis/leaks/allocation_sites.h"
#include "analysis/leaks/changed_keys.h"
#include "analysis/leaks/common_traits.h"
#include "analysis/leaks/leak_holders.h"
#include "protocol/trace_pattern.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kClassesDescribed = 3;
constexpr size_t kMostTraits = 8;

// An even sample of any number of objects, and the same one every time.
class NodeSample {
 public:
  void offer(NodeId node) {
    constexpr size_t kSize = 1000;
    if (++offered_ <= kSize) return nodes_.push_back(node);
    if (const uint64_t place = random_() % offered_; place < kSize) nodes_[place] = node;
  }

  // In order, which suits the page cache.
  std::vector<Address> addresses(const ObjectGraph& graph) {
    std::ranges::sort(nodes_);
    std::vector<Address> found;
    found.reserve(nodes_.size());
    for (const NodeId node : nodes_) found.push_back(graph.index.address_of(node));
    return found;
  }

 private:
  std::vector<NodeId> nodes_;
  uint64_t offered_ = 0;
  std::minstd_rand random_;
};

}  // namespace

void describe_piled_objects(const ObjectGraph& graph, std::span<const PatternMatch> matches,
                            const PathPatterns& patterns, const GrowingStructure& leak, uint64_t since_ns,
                            LeakSuspect& suspect) {
  const std::vector<size_t> leak_at = leaks_by_pattern(patterns, {&leak, 1});
  const auto is_piled = [&](NodeId node) { return node != kNoNode && leak_at[matches[node].pattern] == 0; };
  suspect.allocated_at =
      allocation_sites(graph.state, since_ns, [&](Address object) { return is_piled(graph.index.find(object)); });
  suspect.changed_keys = find_changed_keys(graph.state, suspect.address);

  size_t described = 0;
  for (const ClassGrowth& grown : suspect.classes) {
    if (protocol::is_jdk_class(grown.name) || grown.name.ends_with("[]") || described++ >= kClassesDescribed) continue;
    std::vector<char> is_of_class;
    is_of_class.reserve(graph.types.size());
    for (const hotspot::ClassInfo* type : graph.types)
      is_of_class.push_back(static_cast<char>(type->name == grown.name));
    NodeSample piled;
    NodeSample others;
    for (NodeId node = 1; node < graph.nodes(); ++node) {
      if (is_of_class[graph.type_numbers[node]] != 0) (is_piled(node) ? piled : others).offer(node);
    }
    for (CommonTrait& trait : common_traits(graph.state, piled.addresses(graph), others.addresses(graph))) {
      if (suspect.in_common.size() < kMostTraits) suspect.in_common.push_back(std::move(trait));
    }
  }
}

}  // namespace heapreel::analysis
