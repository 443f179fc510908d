#include "analysis/leaks/path_patterns.h"

#include <algorithm>

#include "analysis/graph/static_paths.h"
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
  for (const NodeId node : tree.order()) {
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

PatternCensus PathPatterns::count(const OwnerTree& tree, std::vector<PatternMatch>& matches) {
  if (patterns_.empty()) {
    patterns_.emplace_back();
    grain_ = std::max(kFinestGrain, tree.owned_bytes(kRootNode) / kGrainsPerHeap);
    note_singletons(tree);
    // This count is of no use, as it misses the objects that came before their pattern was made.
    sort_objects(tree, matches, true);
  }
  return sort_objects(tree, matches, false);
}

PatternCensus PathPatterns::sort_objects(const OwnerTree& tree, std::vector<PatternMatch>& matches, bool defining) {
  const ObjectGraph& graph = tree.graph();
  std::vector<uint32_t> type_names;
  type_names.reserve(graph.types.size());
  std::vector<bool> singleton_types;
  for (const auto* type : graph.types) {
    type_names.push_back(number_of(type->name));
    singleton_types.push_back(singletons_.contains(type_names.back()));
  }

  PatternCensus census{std::vector<PatternTally>(patterns_.size())};
  std::vector<uint64_t> bytes_so_far(patterns_.size());
  const auto pattern_of = [&](NodeId node) -> PatternMatch {
    const bool is_singleton = singleton_types[graph.type_numbers[node]];
    const PatternMatch above = is_singleton ? PatternMatch() : matches[tree.owner(node)];
    if (above.role == PatternMatch::kDetail) return above;
    Key key{above.pattern, type_names[graph.type_numbers[node]],
            is_singleton ? SlotCode{OwnerTree::kStartKinds} : tree.slot(node)};
    if (tree.is_start(node, OwnerTree::kClassStart)) {
      if (const auto* type = graph.state.objects().mirrored_class(graph.object(node)))
        key.name = number_of(type->info->name);
    }
    if (const auto known = steps_.find(key); known != steps_.end()) return known->second;
    if (!defining || (above.pattern != kRootPattern && bytes_so_far[above.pattern] < grain_))
      return {above.pattern, PatternMatch::kDetail};
    const PatternMatch match = steps_[key] = add(key, tree, node);
    census.patterns.resize(patterns_.size());
    bytes_so_far.resize(patterns_.size());
    return match;
  };

  matches.assign(graph.nodes(), {});
  std::unordered_map<uint64_t, ClassTally> classes;
  ProgressMeter meter(graph.state.progress(), "sorting objects", graph.nodes(), 1 << 16);
  for (const NodeId node : tree.order()) {
    const PatternMatch match = matches[node] = pattern_of(node);
    PatternTally& tally = census.patterns[match.pattern];
    tally.owned_bytes += graph.size_of(node);
    if (match.role != PatternMatch::kDetail) ++tally.members;
    if (match.role == PatternMatch::kHead) {
      ++tally.heads;
      bytes_so_far[match.pattern] += tree.owned_bytes(node);
      if (tree.owned_bytes(node) >= grain_) {
        census.large_heads.emplace_back(PatternId{match.pattern}, tree.owned_bytes(node));
        tally.fill += fill_of(graph, node);
      }
    }
    const uint32_t name = type_names[graph.type_numbers[node]];
    ClassTally& usage =
        classes.try_emplace(uint64_t{match.pattern} << 32 | name, ClassTally{match.pattern, name}).first->second;
    ++usage.count;
    usage.bytes += graph.size_of(node);
    meter.advance(1);
  }
  for (size_t pattern = patterns_.size(); pattern-- > 1;) {
    census.patterns[patterns_[pattern].parent].owned_bytes += census.patterns[pattern].owned_bytes;
  }
  census.classes.reserve(classes.size());
  for (const auto& [key, usage] : classes) census.classes.push_back(usage);
  return census;
}

}  // namespace heapreel::analysis
