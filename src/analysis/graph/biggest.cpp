#include "analysis/graph/biggest.h"

#include "analysis/graph/holder_paths.h"
#include "analysis/graph/tree_supply.h"
#include "analysis/state/reachability.h"

namespace heapreel::analysis {
namespace {

// Below the first level, an object is shown only if it retains one part in so many of the whole.
constexpr uint64_t kPartsOfWhole = 20;

class BiggestSearch {
 public:
  BiggestSearch(const State& state, const RetainedTree& tree, const BiggestOptions& options)
      : state_(state), tree_(tree), options_(options) {}

  void fill(NodeId top, Biggest& result) {
    result.retained_bytes = tree_.retained_bytes[top];
    std::vector<NodeId> first = top == kRootNode ? below_roots() : below(top);
    for (const NodeId node : first) result.other_bytes += tree_.retained_bytes[node];
    result.other_objects = first.size();
    add_biggest(first, result.objects);
    result.other_objects -= result.objects.size();
    for (const BigObject& each : result.objects) result.other_bytes -= each.retained_bytes;
    const uint64_t fair_share = result.retained_bytes / kPartsOfWhole;
    if (options_.with_crowds && result.other_bytes >= fair_share)
      result.crowds = crowds_among(std::span(first).subspan(result.objects.size()), fair_share);

    for (size_t level = 1, begin = 0; begin < nodes_.size(); ++level) {
      const uint64_t least = level < options_.depth ? fair_share : UINT64_MAX;
      add_level_below(std::exchange(begin, nodes_.size()), least);
    }
    std::vector<std::string> paths = holder_paths(state_, tree_, nodes_);
    for (size_t row = 0; row < rows_.size(); ++row) rows_[row]->path = std::move(paths[row]);
  }

 private:
  std::vector<NodeId> below(NodeId top) const {
    std::vector<NodeId> nodes;
    for (NodeId node = 1; node < tree_.nodes(); ++node) {
      if (tree_.dominators[node] == top) nodes.push_back(node);
    }
    return nodes;
  }

  std::vector<NodeId> below_roots() const {
    std::vector<bool> stands_aside(tree_.nodes());
    stands_aside[kRootNode] = true;
    for (const Root& root : roots_of(state_)) {
      const NodeId node = tree_.index.find(root.object);
      if (root.type != nullptr && node != kNoNode) stands_aside[node] = true;
    }
    std::vector<NodeId> nodes;
    for (NodeId node = 1; node < tree_.nodes(); ++node) {
      if (stands_aside[tree_.dominators[node]] && !stands_aside[node]) nodes.push_back(node);
    }
    return nodes;
  }

  void add_biggest(std::vector<NodeId>& nodes, std::vector<BigObject>& list) {
    list.resize(std::min<uint64_t>(options_.limit, nodes.size()));
    std::partial_sort(nodes.begin(), nodes.begin() + std::ssize(list), nodes.end(), [&](NodeId a, NodeId b) {
      return std::pair(tree_.retained_bytes[b], a) < std::pair(tree_.retained_bytes[a], b);
    });
    for (size_t rank = 0; rank < list.size(); ++rank) {
      const Address address = tree_.index.address_of(nodes[rank]);
      const auto object = state_.objects().object_at(address);
      if (!object) throw Error("the object at " + to_string(address) + " can no longer be read");
      list[rank] = {.object = *object, .retained_bytes = tree_.retained_bytes[nodes[rank]]};
      nodes_.push_back(nodes[rank]);
      rows_.push_back(&list[rank]);
    }
  }

  std::vector<Crowd> crowds_among(std::span<const NodeId> nodes, uint64_t least_bytes) const {
    std::vector<bool> is_member(tree_.nodes());
    for (const NodeId node : nodes) is_member[node] = true;
    std::unordered_map<const hotspot::ClassInfo*, Crowd> by_class;
    NodeId node = kRootNode;
    tree_.index.for_each([&](Address address) {
      const auto object = is_member[++node] ? state_.objects().object_at(address) : std::nullopt;
      if (!object) return;
      Crowd& crowd = by_class[object->type];
      crowd = {object->type, crowd.count + 1, crowd.retained_bytes + tree_.retained_bytes[node]};
    });
    std::vector<Crowd> crowds;
    for (const auto& [type, crowd] : by_class) {
      if (crowd.retained_bytes >= least_bytes) crowds.push_back(crowd);
    }
    std::sort(crowds.begin(), crowds.end(), [](const Crowd& a, const Crowd& b) {
      return std::tie(b.retained_bytes, a.type->klass) < std::tie(a.retained_bytes, b.type->klass);
    });
    return crowds;
  }

  // For the rows from `begin` on, in one pass over the tree.
  void add_level_below(size_t begin, uint64_t least_bytes) {
    const size_t end = nodes_.size();
    std::vector<bool> is_row(tree_.nodes());
    std::unordered_map<NodeId, size_t> row_of;
    for (size_t row = begin; row < end; ++row) {
      is_row[nodes_[row]] = true;
      row_of[nodes_[row]] = row;
    }
    std::map<size_t, std::vector<NodeId>> children;
    for (NodeId node = 1; node < tree_.nodes(); ++node) {
      if (!is_row[tree_.dominators[node]]) continue;
      const size_t row = row_of[tree_.dominators[node]];
      ++rows_[row]->dominated;
      if (tree_.retained_bytes[node] >= least_bytes) children[row].push_back(node);
    }
    for (auto& [row, nodes] : children) add_biggest(nodes, rows_[row]->children);
  }

  const State& state_;
  const RetainedTree& tree_;
  const BiggestOptions& options_;
  // All that is shown, a level after another.
  std::vector<NodeId> nodes_;
  std::vector<BigObject*> rows_;
};

}  // namespace

Biggest biggest_objects(const State& state, const std::optional<Path>& from, const BiggestOptions& options,
                        const Cache& cache) {
  Biggest result;
  if (from) result.top = require_object(state, *from);
  const RetainedTree tree = retained_tree(state, cache);
  const NodeId top = result.top ? tree.index.find(result.top->address) : kRootNode;
  if (from && top == kNoNode)
    throw Error("nothing holds " + from->text + " strongly, so it retains nothing: 'heapreel why' tells what is left");
  BiggestSearch(state, tree, options).fill(top, result);
  return result;
}

}  // namespace heapreel::analysis
