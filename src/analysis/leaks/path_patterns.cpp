#include "analysis/leaks/path_patterns.h"

#include <algorithm>

#include "analysis/graph/look_ahead.h"
#include "analysis/graph/static_paths.h"
#include "analysis/state/large_vector.h"
#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

constexpr uint64_t kFinestGrain = 2 << 10;
constexpr uint64_t kGrainsPerHeap = 1 << 14;
constexpr uint32_t kMaxPatternDepth = 48;

uint64_t fill_of(const ObjectGraph& graph, NodeId node) {
  for (const std::string_view name : {"size", "count", "elementCount"}) {
    const hotspot::FieldInfo* field = graph.type_of(node).instance_field(name);
    if (field == nullptr || field->type != hotspot::Type::kInt || !field->declarer->name.starts_with("java.")) continue;
    return std::max<int64_t>(graph.state.objects().integer_field(graph.object(node), name), 0);
  }
  return 0;
}

// An assignment stores the bit fields one by one, and the next object's load of both then has to wait.
void store_whole(PatternMatch& place, PatternMatch match) {
  const auto bits = std::bit_cast<uint32_t>(match);
  std::memcpy(static_cast<void*>(&place), &bits, sizeof bits);
}

}  // namespace

bool holds_own_part(const hotspot::ClassInfo& owner, SlotCode slot, const hotspot::ClassInfo& held) {
  const auto& fields = owner.reference_fields;
  const auto field = std::find_if(fields.begin(), fields.end(), [&](auto* each) { return each->offset / 4 == slot; });
  if (field == fields.end()) return false;
  const std::string& declarer = (*field)->declarer->name;
  // A field that takes any object is for the container's contents.
  if (!declarer.starts_with("java.") || (*field)->signature == "Ljava/lang/Object;") return false;
  return held.is_array() || (is_in_collections(declarer) && is_in_collections(held.name)) ||
         (declarer == "java.lang.ref.ReferenceQueue" && held.kind == hotspot::ClassKind::kReference);
}

uint32_t PathPatterns::number_of(const std::string& name) {
  const auto [known, is_new] = name_numbers_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return known->second;
}

void PathPatterns::note_singletons(const OwnerTree& tree) {
  const ObjectGraph& graph = tree.graph();
  std::vector<std::pair<uint64_t, NodeId>> instances(graph.types.size());
  for (NodeId node = 1; node < graph.nodes(); ++node) {
    if (tree.owner(node) == kNoNode) continue;
    auto& [count, instance] = instances[graph.type_numbers[node]];
    ++count;
    instance = node;
  }
  for (const auto& [count, node] : instances) {
    if (count != 1 || tree.owned_bytes(node) < 4 * grain_ || graph.type_of(node).is_array()) continue;
    if (tree.is_lasting_program_class(graph.type_of(node))) singletons_.insert(number_of(graph.type_of(node).name));
  }
}

bool PathPatterns::is_within(PatternId pattern, PatternId outer) const {
  while (pattern > outer) pattern = patterns_[pattern].parent;
  return pattern == outer;
}

bool PathPatterns::is_frame_of(PatternId pattern, PatternId container) const {
  for (; pattern > container; pattern = patterns_[pattern].parent) {
    const std::string& type = names_[patterns_[pattern].name];
    const bool is_node = type.starts_with("java.") && type.find('$') != std::string::npos;
    if ((!patterns_[pattern].is_part && !is_node) || type.starts_with("java.util.concurrent.locks.")) return false;
  }
  return pattern == container;
}

PatternMatch PathPatterns::add(const Key& key, const OwnerTree& tree, NodeId node) {
  const ObjectGraph& graph = tree.graph();
  const hotspot::ClassInfo& type = graph.type_of(node);
  if (key.parent != kRootPattern) {
    const hotspot::ClassInfo& owner = graph.type_of(tree.owner(node));
    if (&owner == &type && !type.is_array() && key.slot < kHiddenSlot) return {key.parent, PatternMatch::kLink};
    // A recursion through several classes shows when a step comes a third time. The JDK's containers nest without that.
    std::vector<PatternId> alike;
    for (PatternId above = key.parent; patterns_[above].parent != kRootPattern; above = patterns_[above].parent) {
      if (patterns_[above].name == key.name) alike.push_back(above);
    }
    if (alike.size() >= 2 && is_program_class(graph.state, type)) return {alike.back(), PatternMatch::kLink};
    if (patterns_[key.parent].depth == kMaxPatternDepth) return {key.parent, PatternMatch::kDetail};
  }
  const auto pattern = static_cast<PatternId>(patterns_.size());
  const bool is_part = key.parent != kRootPattern && holds_own_part(graph.type_of(tree.owner(node)), key.slot, type);
  patterns_.push_back({key.parent, key.slot, key.name, patterns_[key.parent].depth + 1, is_part});
  patterns_[key.parent].children.push_back(pattern);
  return {pattern, PatternMatch::kHead};
}

// Tells where the objects of one tree belong, given where their owners do.
class PathPatterns::Steps {
 public:
  Steps(PathPatterns& patterns, const OwnerTree& tree) : patterns_(patterns), tree_(tree), recent_(kRecentSteps) {
    for (const auto* type : tree.graph().types) {
      const uint32_t name = patterns.number_of(type->name);
      types_.push_back({name, patterns.singletons_.contains(name)});
    }
  }

  uint32_t class_name(NodeId node) const { return types_[tree_.graph().type_numbers[node]].name; }

  // `unknown(key)` answers for a step that has no pattern.
  PatternMatch match(NodeId node, PatternMatch of_owner, const auto& unknown) {
    const Type type = types_[tree_.graph().type_numbers[node]];
    const PatternMatch above = type.is_singleton ? PatternMatch() : of_owner;
    if (above.role == PatternMatch::kDetail) return above;
    Key key{above.pattern, type.name, type.is_singleton ? SlotCode{OwnerTree::kStartKinds} : tree_.slot(node)};
    if (tree_.is_start(node, OwnerTree::kClassStart)) key.name = mirrored_name(node).value_or(key.name);
    Recent& recent = recent_[KeyHash()(key) * 0x9e3779b97f4a7c15 >> 32 & (kRecentSteps - 1)];
    if (recent.key == key) return recent.match;
    const auto known = patterns_.steps_.find(key);
    if (known == patterns_.steps_.end()) return unknown(key);
    recent = {key, known->second};
    return recent.match;
  }

 private:
  static constexpr size_t kRecentSteps = 4096;

  struct Type {
    uint32_t name;
    bool is_singleton;
  };
  struct Recent {
    Key key{UINT32_MAX, 0, 0};
    PatternMatch match;
  };

  std::optional<uint32_t> mirrored_name(NodeId node) {
    const auto* type = tree_.graph().state.objects().mirrored_class(tree_.graph().object(node));
    return type != nullptr ? std::optional(patterns_.number_of(type->info->name)) : std::nullopt;
  }

  PathPatterns& patterns_;
  const OwnerTree& tree_;
  std::vector<Type> types_;
  std::vector<Recent> recent_;
};

PatternCensus PathPatterns::count(const OwnerTree& tree, std::vector<PatternMatch>& matches) {
  if (patterns_.empty()) define(tree);
  return sort_objects(tree, matches);
}

// Objects that come before their pattern is made miss it, so this counts nothing.
void PathPatterns::define(const OwnerTree& tree) {
  const ObjectGraph& graph = tree.graph();
  patterns_.emplace_back();
  grain_ = std::max(kFinestGrain, tree.owned_bytes(kRootNode) / kGrainsPerHeap);
  note_singletons(tree);

  Steps steps(*this, tree);
  auto matches = large_vector<PatternMatch>(graph.nodes());
  std::vector<uint64_t> bytes_so_far(patterns_.size());
  ProgressMeter meter(graph.state.progress(), "finding patterns", graph.nodes(), 1 << 16);
  const std::vector<NodeId>& order = tree.order();
  for (size_t position = 0; position < order.size(); ++position) {
    if (position + 2 * kLookAhead < order.size()) {
      const NodeId later = order[position + 2 * kLookAhead];
      tree.prefetch(later);
      __builtin_prefetch(&graph.type_numbers[later]);
      __builtin_prefetch(&matches[later]);
      __builtin_prefetch(&matches[tree.owner(order[position + kLookAhead])]);
    }
    const NodeId node = order[position];
    const PatternMatch match = steps.match(node, matches[tree.owner(node)], [&](const Key& key) {
      if (key.parent != kRootPattern && bytes_so_far[key.parent] < grain_)
        return PatternMatch{key.parent, PatternMatch::kDetail};
      const PatternMatch added = steps_[key] = add(key, tree, node);
      bytes_so_far.resize(patterns_.size());
      return added;
    });
    store_whole(matches[node], match);
    if (match.role == PatternMatch::kHead && bytes_so_far[match.pattern] < grain_)
      bytes_so_far[match.pattern] += tree.owned_bytes(node);
    meter.advance(1);
  }
  release_large(matches);
}

PatternCensus PathPatterns::sort_objects(const OwnerTree& tree, std::vector<PatternMatch>& matches) {
  const ObjectGraph& graph = tree.graph();
  Steps steps(*this, tree);
  PatternCensus census{std::vector<PatternTally>(patterns_.size())};
  std::unordered_map<uint64_t, ClassTally> classes;
  std::array<ClassTally*, 1024> recent_classes{};
  const auto sort_one = [&](NodeId node) {
    const PatternMatch match = steps.match(node, matches[tree.owner(node)], [](const Key& key) {
      return PatternMatch{key.parent, PatternMatch::kDetail};
    });
    store_whole(matches[node], match);
    PatternTally& tally = census.patterns[match.pattern];
    tally.owned_bytes += graph.size_of(node);
    if (match.role != PatternMatch::kDetail) ++tally.members;
    if (match.role == PatternMatch::kHead) {
      ++tally.heads;
      if (tree.owned_bytes(node) >= grain_) {
        census.large_heads.emplace_back(PatternId{match.pattern}, tree.owned_bytes(node));
        tally.fill += fill_of(graph, node);
      }
    }
    const uint32_t name = steps.class_name(node);
    ClassTally*& usage = recent_classes[(match.pattern * 31 + name) % recent_classes.size()];
    if (usage == nullptr || usage->pattern != match.pattern || usage->name != name)
      usage = &classes.try_emplace(uint64_t{match.pattern} << 32 | name, ClassTally{match.pattern, name}).first->second;
    ++usage->count;
    usage->bytes += graph.size_of(node);
  };

  // By address, which keeps to the caches, except that an object's owners must come before it.
  constexpr PatternId kUnsorted = (1 << 30) - 1;
  matches = large_vector(graph.nodes(), PatternMatch{kUnsorted});
  matches[kRootNode] = {};
  const auto is_sorted = [&](NodeId node) { return matches[node].pattern != kUnsorted; };
  std::vector<NodeId> waiting;
  ProgressMeter meter(graph.state.progress(), "sorting objects", graph.nodes(), 1 << 16);
  for (NodeId node = 1; node < graph.nodes(); ++node) {
    meter.advance(1);
    if (tree.owner(node) == kNoNode) matches[node] = {};
    if (is_sorted(node)) continue;
    if (node + 2 * kLookAhead < graph.nodes() && tree.owner(node + 2 * kLookAhead) != kNoNode)
      __builtin_prefetch(&matches[tree.owner(node + 2 * kLookAhead)]);
    NodeId next = node;
    for (; !is_sorted(tree.owner(next)); next = tree.owner(next)) waiting.push_back(next);
    for (;; waiting.pop_back()) {
      sort_one(next);
      if (waiting.empty()) break;
      next = waiting.back();
    }
  }
  for (size_t pattern = patterns_.size(); pattern-- > 1;) {
    census.patterns[patterns_[pattern].parent].owned_bytes += census.patterns[pattern].owned_bytes;
  }
  census.classes.reserve(classes.size());
  for (const auto& [key, usage] : classes) census.classes.push_back(usage);
  return census;
}

}  // namespace heapreel::analysis
