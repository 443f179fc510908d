#include "analysis/leaks/leak_holders.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/objects/threads.h"

namespace heapreel::analysis {
namespace {

using Way = LeakHolder::Way;

constexpr size_t kMaxHolders = 100;

Way way_through(const hotspot::ClassInfo& thread, SlotCode slot) {
  for (const hotspot::FieldInfo* field : thread.reference_fields) {
    if (field->offset / 4 != slot || field->declarer->name != "java.lang.Thread") continue;
    if (field->name == "contextClassLoader") return Way::kContextClassLoader;
    if (field->name == "threadLocals" || field->name == "inheritableThreadLocals") return Way::kThreadLocal;
  }
  return Way::kField;
}

class HolderList {
 public:
  explicit HolderList(const State& state) : state_(state) {}

  void add(Address thread, Way way, int32_t depth = -1) {
    if (holders_.size() == kMaxHolders || !seen_.emplace(thread, way).second) return;
    LeakHolder& holder = holders_.emplace_back(LeakHolder{thread_name(state_, thread), way});
    if (depth < 0) return;
    format::for_each<format::Thread>(state_.root_records(), [&](const format::Thread& each) {
      if (each.object != thread) return;
      const auto frames = FrameTable(state_.root_records()).resolve(each.frames);
      if (static_cast<size_t>(depth) < frames.size()) holder.frame = frames[depth];
    });
  }

  std::vector<LeakHolder> sorted() {
    std::sort(holders_.begin(), holders_.end(),
              [](auto& a, auto& b) { return std::tie(a.way, a.thread) < std::tie(b.way, b.thread); });
    return std::move(holders_);
  }

 private:
  const State& state_;
  std::set<std::pair<Address, Way>> seen_;
  std::vector<LeakHolder> holders_;
};

// From an array or a node up to the container that it is part of.
NodeId container_of(const OwnerTree& tree, NodeId node) {
  const ObjectGraph& graph = tree.graph();
  for (; tree.owner(node) != kRootNode; node = tree.owner(node)) {
    const hotspot::ClassInfo& type = graph.type_of(node);
    const hotspot::ClassInfo& owner = graph.type_of(tree.owner(node));
    const bool is_node = owner.is_array() ? !type.is_array() : &owner == &type;
    if (!is_node && !holds_own_part(owner, tree.slot(node), type)) break;
  }
  return node;
}

}  // namespace

std::vector<LeakHolder> threads_holding(const OwnerTree& tree, std::span<const NodeId> objects) {
  const ObjectGraph& graph = tree.graph();
  const hotspot::ObjectReader& reader = graph.state.objects();
  HolderList holders(graph.state);
  std::vector<bool> passed(graph.nodes());
  for (NodeId node : objects) {
    for (; node != kRootNode && !passed[node]; node = tree.owner(node)) {
      passed[node] = true;
      const NodeId owner = tree.owner(node);
      if (owner == kRootNode || !graph.type_of(owner).extends("java.lang.Thread")) continue;
      holders.add(graph.index.address_of(owner), way_through(graph.type_of(owner), tree.slot(node)));
      break;
    }
  }
  const std::set<NodeId> wanted(objects.begin(), objects.end());
  for (const Root& root : graph.roots) {
    const NodeId node = graph.index.find(root.object);
    if (root.type != nullptr || node == kNoNode) continue;
    if (root.thread && passed[node] && tree.is_start(node, OwnerTree::kOtherStart))
      holders.add(root.thread, Way::kStack, root.depth);
    if (root.kind != format::RootKind::kThread) continue;
    const auto loader = reader.object_field(graph.object(node), "contextClassLoader");
    if (loader && wanted.contains(graph.index.find(loader->address)))
      holders.add(root.object, Way::kContextClassLoader);
  }
  return holders.sorted();
}

std::vector<size_t> leaks_by_pattern(const PathPatterns& patterns, std::span<const GrowingStructure> leaks) {
  std::vector<size_t> result(patterns.size(), leaks.size());
  for (size_t leak = 0; leak < leaks.size(); ++leak) {
    for (const PatternId pattern : leaks[leak].patterns) result[pattern] = leak;
  }
  for (PatternId pattern = 1; pattern < patterns.size(); ++pattern) {
    if (result[pattern] == leaks.size()) result[pattern] = result[patterns[pattern].parent];
  }
  return result;
}

std::vector<SecondHolder> second_holders(const OwnerTree& tree, std::span<const PatternMatch> matches,
                                         const PathPatterns& patterns, std::span<const PatternCensus> censuses,
                                         std::span<const GrowingStructure> leaks) {
  const ObjectGraph& graph = tree.graph();
  const std::vector<size_t> leak_at = leaks_by_pattern(patterns, leaks);
  struct Share {
    uint64_t targets = 0;
    NodeId referrer = kRootNode;
  };
  std::map<std::pair<PatternId, PatternId>, Share> shares;  // By the targets' pattern, then the referrers'.
  const auto is_second_hold = [&](NodeId node, NodeId target) {
    const size_t leak = leak_at[matches[target].pattern];
    return leak != leaks.size() && leak != leak_at[matches[node].pattern] &&
           matches[target].role != PatternMatch::kDetail && tree.owner(target) != node;
  };
  // They are few, and found much sooner by address than in the tree's order.
  std::vector<bool> has_second_hold(graph.nodes());
  for (NodeId node = 1; node < graph.nodes(); ++node) {
    if (std::ranges::any_of(graph.edges.from(node), [&](NodeId target) { return is_second_hold(node, target); }))
      has_second_hold[node] = true;
  }
  for (const NodeId node : tree.order()) {
    if (!has_second_hold[node]) continue;
    const PatternId from = matches[node].pattern;
    // References to one object tend to come in runs, and count once.
    NodeId previous = kNoNode;
    for (const NodeId target : graph.edges.from(node)) {
      const PatternId to = matches[target].pattern;
      if (!is_second_hold(node, target) || std::exchange(previous, target) == target) continue;
      Share& share = shares.try_emplace({to, from}, Share{.referrer = node}).first->second;
      ++share.targets;
    }
  }

  std::vector<SecondHolder> holders;
  for (const auto& [pair, share] : shares) {
    const size_t leak = leak_at[pair.first];
    const auto bytes = series_of(censuses, leaks[leak].patterns, &PatternTally::owned_bytes);
    const PatternTally& first = censuses[leaks[leak].trend.base].patterns[pair.first];
    const PatternTally& last = censuses.back().patterns[pair.first];
    const uint64_t growth = bytes.back() - bytes[leaks[leak].trend.base];
    const bool piles_up = last.members > first.members && last.owned_bytes >= first.owned_bytes + growth / 2;
    // The two halves of a list that is linked both ways meet in a single pair of links.
    const bool is_other_end = last.members > last.heads && patterns[pair.first].name == patterns[pair.second].name &&
                              patterns[pair.first].parent == patterns[pair.second].parent;
    if (!piles_up || (!is_other_end && share.targets < (last.members - first.members) * 3 / 4 + 2)) continue;
    const SecondHolder holder{leak, container_of(tree, share.referrer)};
    // Every thread is in a group.
    if (graph.type_of(holder.container).extends("java.lang.ThreadGroup")) continue;
    const auto is_same = [&](const SecondHolder& each) {
      return each.leak == leak && each.container == holder.container;
    };
    if (std::none_of(holders.begin(), holders.end(), is_same)) holders.push_back(holder);
  }
  return holders;
}

}  // namespace heapreel::analysis
