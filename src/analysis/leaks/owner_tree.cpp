#include "analysis/leaks/owner_tree.h"

#include <algorithm>
#include <set>

#include "analysis/graph/look_ahead.h"
#include "analysis/graph/static_paths.h"
#include "analysis/state/large_vector.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kMaxOwnerSteps = 40;

std::map<std::string, std::set<Address>> loaders_by_kind(const State& state) {
  std::map<std::string, std::set<Address>> loaders;
  for (const auto* type : state.classes().all()) {
    if (const auto loader = state.objects().loader_of(type->mirror))
      loaders[loader->type->name].insert(loader->address);
  }
  return loaders;
}

// Outer frames first, and in a frame the variables that were declared first: a variable that lasts only a moment must
// not take a structure from one that has held it all along.
std::map<std::pair<uint64_t, uint32_t>, std::vector<NodeId>> roots_by_age(const ObjectGraph& graph) {
  std::unordered_map<Address, uint64_t> depths;
  format::for_each<format::Thread>(graph.state.root_records(), [&](const format::Thread& thread) {
    depths[thread.object] = thread.frames.size() / sizeof(uint64_t);
  });
  std::map<std::pair<uint64_t, uint32_t>, std::vector<NodeId>> roots;
  for (const Root& root : graph.roots) {
    const NodeId node = graph.index.find(root.object);
    const uint64_t height = root.depth < 0 ? UINT64_MAX : depths[root.thread] - root.depth;
    if (node != kNoNode) roots[{height, root.slot}].push_back(node);
  }
  return roots;
}

}  // namespace

bool is_in_collections(std::string_view class_name) {
  return class_name.starts_with("java.util.concurrent.") || class_name.substr(0, class_name.rfind('.')) == "java.util";
}

ClassNames lasting_classes(const State& earlier, const State& last) {
  auto before = loaders_by_kind(earlier);
  auto after = loaders_by_kind(last);
  std::unordered_map<std::string_view, int> uses;
  for (const auto* type : last.classes().all()) ++uses[type->info->name];
  ClassNames names;
  for (const auto* type : last.classes().all()) {
    const auto loader = last.objects().loader_of(type->mirror);
    if (!loader || is_permanent(last, *type) || uses[type->info->name] > 1) continue;
    const std::string& kind = loader->type->name;
    if (after[kind].size() <= std::max<size_t>(before[kind].size(), 1)) names.insert(type->info->name);
  }
  return names;
}

OwnerTree::OwnerTree(const ObjectGraph& graph, const ClassNames& lasting)
    : graph_(graph), owners_(large_vector(graph.nodes(), kNoNode)), slots_(large_vector<SlotCode>(graph.nodes())) {
  const State& state = graph.state;
  reserve_large(order_, graph.nodes());
  std::vector<NodeId> threads;
  std::vector<NodeId> jdk;
  std::vector<NodeId> loaders;
  std::vector<NodeId> finalizers;
  const auto start_at = [&](Address address, Start start, std::vector<NodeId>& list) {
    const NodeId node = graph.index.find(address);
    if (node != kNoNode && claim(node, kRootNode, start)) list.push_back(node);
  };
  // By name, since ties must fall the same way wherever the objects are.
  auto classes = state.classes().all();
  std::stable_sort(classes.begin(), classes.end(), [](auto* a, auto* b) { return a->info->name < b->info->name; });
  for (const auto* type : classes) {
    if (!lasting.contains(type->info->name) && !is_permanent(state, *type)) continue;
    auto& of_jdk = type->info->name == "java.lang.ref.Finalizer" ? finalizers : jdk;
    start_at(type->mirror, kClassStart, is_program_class(state, *type->info) ? program_classes_ : of_jdk);
    if (const auto loader = state.objects().loader_of(type->mirror)) start_at(loader->address, kLoaderStart, loaders);
  }
  for (const Root& root : graph.roots) {
    if (root.type == nullptr && root.kind == format::RootKind::kThread) start_at(root.object, kThreadStart, threads);
  }
  std::vector<NodeId> services;
  spread_from(program_classes_, &services);
  for (const auto* starts : {&jdk, &services, &loaders, &threads}) spread_from(*starts);
  // Queued finalizers are in the list of all finalizers too, which must not take a share of them.
  for (const NodeId mirror : finalizers) {
    for (uint32_t edge = graph.edges.starts[mirror]; edge < graph.edges.starts[mirror + 1]; ++edge) {
      const NodeId held = graph.edges.targets[edge];
      if (graph.type_of(held).extends("java.lang.ref.ReferenceQueue") && claim(held, mirror, graph.slots[edge]))
        spread_from({&held, 1});
    }
  }
  spread_from(finalizers);
  std::vector<bool> reached(graph.nodes());
  for (const auto& [age, roots] : roots_by_age(graph)) {
    for (const NodeId node : outermost_of(roots, reached)) {
      if (claim(node, kRootNode, kOtherStart)) spread_from({&node, 1});
    }
  }

  owned_words_ = large_copy(graph.words);
  for (size_t position = order_.size(); position-- > 0;) {
    if (position >= 2 * kLookAhead) {
      __builtin_prefetch(&owners_[order_[position - 2 * kLookAhead]]);
      __builtin_prefetch(&owned_words_[order_[position - 2 * kLookAhead]]);
      __builtin_prefetch(&owned_words_[owners_[order_[position - kLookAhead]]]);
    }
    const NodeId node = order_[position];
    uint32_t& sum = owned_words_[owners_[node]];
    sum = std::min<uint64_t>(uint64_t{sum} + owned_words_[node], UINT32_MAX);
  }
}

OwnerTree::~OwnerTree() {
  release_large(order_, owners_, slots_, owned_words_);
}

bool OwnerTree::is_lasting_program_class(const hotspot::ClassInfo& type) const {
  const auto* entry = graph_.state.classes().find(type.klass);
  const NodeId mirror = entry != nullptr ? graph_.index.find(entry->mirror) : kNoNode;
  return mirror != kNoNode && is_start(mirror, kClassStart) && is_program_class(graph_.state, type);
}

bool OwnerTree::claim(NodeId node, NodeId owner, SlotCode slot) {
  if (owners_[node] != kNoNode) return false;
  owners_[node] = owner;
  slots_[node] = slot;
  order_.push_back(node);
  return true;
}

void OwnerTree::spread_from(std::span<const NodeId> starts, std::vector<NodeId>* services) {
  std::vector<bool> is_service;
  for (size_t number = 0; services != nullptr && number < graph_.types.size(); ++number) {
    const hotspot::ClassInfo& type = *graph_.types[number];
    is_service.push_back(!type.is_array() && !type.name.starts_with("java.lang.") && !is_in_collections(type.name) &&
                         !is_program_class(graph_.state, type));
  }
  const auto expand = [&](NodeId node) {
    for (uint32_t edge = graph_.edges.starts[node]; edge < graph_.edges.starts[node + 1]; ++edge) {
      claim(graph_.edges.targets[edge], node, graph_.slots[edge]);
    }
  };
  size_t next = order_.size();
  for (const NodeId node : starts) expand(node);
  while (next < order_.size()) {
    prefetch_search(graph_, std::span(order_).subspan(next), owners_);
    if (next + 2 * kLookAhead < order_.size()) {
      __builtin_prefetch(&graph_.type_numbers[order_[next + 2 * kLookAhead]]);
      __builtin_prefetch(&slots_[order_[next + 2 * kLookAhead]]);
    }
    const NodeId node = order_[next++];
    if (services != nullptr && is_service[graph_.type_numbers[node]]) {
      services->push_back(node);
    } else {
      expand(node);
    }
  }
}

// Among roots of one age, each comes before those that it reaches.
std::vector<NodeId> OwnerTree::outermost_of(std::span<const NodeId> roots, std::vector<bool>& reached) const {
  std::vector<NodeId> starts;
  std::vector<NodeId> waiting;
  const auto reach = [&](NodeId node) {
    if (owners_[node] != kNoNode || reached[node]) return;
    reached[node] = true;
    waiting.push_back(node);
  };
  for (const NodeId root : roots) {
    reach(root);
    if (!waiting.empty()) starts.push_back(root);
    while (!waiting.empty()) {
      const NodeId node = waiting.back();
      waiting.pop_back();
      for (const NodeId target : graph_.edges.from(node)) reach(target);
    }
  }
  std::reverse(starts.begin(), starts.end());
  return starts;
}

// A running thread starts a tree of its own, even if a static field holds it.
NodeId OwnerTree::class_holding(NodeId node) const {
  if (!is_start(node, kThreadStart)) return kRootNode;
  const auto holder = std::find_if(program_classes_.begin(), program_classes_.end(), [&](NodeId mirror) {
    return std::ranges::count(graph_.edges.from(mirror), node) > 0;
  });
  return holder != program_classes_.end() ? *holder : kRootNode;
}

std::string OwnerTree::path(NodeId node) const {
  const State& state = graph_.state;
  const hotspot::Object object = graph_.object(node);
  const auto has_own_name = [&](const hotspot::ClassInfo& type) {
    return state.classes().named(type.name).size() == 1;
  };
  if (const auto* type = state.objects().mirrored_class(object); type != nullptr && has_own_name(*type->info)) {
    return type->info->name;
  }

  std::vector<OwnedSlot> steps;
  for (Address held = object.address; steps.size() < kMaxOwnerSteps;) {
    node = owners_[node] != kRootNode ? owners_[node] : class_holding(node);
    if (node == kRootNode) break;
    const hotspot::Object owner = graph_.object(node);
    const bool is_mirror = owner.type->kind == hotspot::ClassKind::kMirror;
    std::optional<hotspot::Slot> slot;
    state.objects().for_each_reference(owner, [&](const hotspot::Reference& reference) {
      const hotspot::FieldInfo* field = reference.slot.field;
      const bool has_name =
          field != nullptr ? !field->injected && field->is_static() == is_mirror : owner.type->is_array();
      if (!slot && has_name && reference.target == held) slot = reference.slot;
    });
    if (!slot) break;
    steps.push_back({owner, *slot});
    held = owner.address;
    if (is_mirror) break;
  }
  if (steps.empty()) return to_string(object.address);
  std::reverse(steps.begin(), steps.end());
  std::string text = path_through(state, steps);
  const auto* start = state.objects().mirrored_class(steps.front().owner);
  if (start != nullptr && !has_own_name(*start->info))
    text.replace(0, start->info->name.size(), to_string(start->mirror));
  return text;
}

}  // namespace heapreel::analysis
