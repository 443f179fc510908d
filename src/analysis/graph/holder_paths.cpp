#include "analysis/graph/holder_paths.h"

#include "analysis/graph/static_paths.h"
#include "analysis/objects/path.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kMaxHolderSteps = 24;

class HolderPaths {
 public:
  HolderPaths(const State& state, const RetainedTree& tree, std::span<const NodeId> nodes)
      : state_(state), tree_(tree) {
    // Each holder is read once, as it may be an array of millions.
    std::vector<NodeId> holders;
    for (NodeId node : nodes) {
      for (size_t step = 0; step <= kMaxHolderSteps && tree.holders[node] != kRootNode; ++step) {
        node = tree.holders[held_.try_emplace(tree.index.address_of(node), Held{node}).first->second.node];
        holders.push_back(node);
      }
    }
    std::sort(holders.begin(), holders.end());
    holders.erase(std::unique(holders.begin(), holders.end()), holders.end());
    for (const NodeId holder : holders) find_slots_in(holder);
  }

  std::string path_to(NodeId node) {
    const Address address = tree_.index.address_of(node);
    std::vector<OwnedSlot> steps;
    for (auto held = held_.find(address); held != held_.end() && held->second.slot;
         held = held_.find(steps.back().owner.address)) {
      if (steps.size() == kMaxHolderSteps) return to_string(address);
      steps.push_back(*held->second.slot);
    }
    std::reverse(steps.begin(), steps.end());
    const Address start = steps.empty() ? address : steps.front().owner.address;
    const auto first = state_.objects().object_at(start);
    const auto* type = first ? state_.objects().mirrored_class(*first) : nullptr;
    const std::string name = type != nullptr ? type->info->name : to_string(start);
    if (steps.empty()) return end_of(name) == address ? name : to_string(address);

    const std::string rest = path_through(state_, steps).substr(name.size());
    if (end_of(to_string(start) + rest) != address) return to_string(address);
    return (type == nullptr || starts_paths(name, steps.front()) ? name : to_string(start)) + rest;
  }

 private:
  struct Held {
    NodeId node;
    std::optional<OwnedSlot> slot;  // In its holder, if a PATH can name that.
  };

  void find_slots_in(NodeId holder) {
    const auto owner = state_.objects().object_at(tree_.index.address_of(holder));
    if (!owner) return;
    state_.objects().for_each_reference(*owner, [&](const hotspot::Reference& reference) {
      const auto held = held_.find(reference.target);
      if (held == held_.end() || held->second.slot || tree_.holders[held->second.node] != holder) return;
      const hotspot::FieldInfo* field = reference.slot.field;
      if (field != nullptr ? !field->injected : owner->type->is_array())
        held->second.slot = OwnedSlot{*owner, reference.slot};
    });
  }

  // Null if the text is no PATH, as with a hidden class's name, or leads to no object.
  Address end_of(const std::string& text) const {
    Path path;
    try {
      path = Path::parse(text);
    } catch (const Error&) {
      return {};
    }
    const auto end = try_evaluate(state_, path);
    return end && end->value.is_reference() ? end->value.address() : Address();
  }

  // Whether the name means this class, which several loaders may have. Remembered, since it takes a search.
  bool starts_paths(const std::string& class_name, const OwnedSlot& first) {
    const auto [known, is_new] = starts_paths_.try_emplace(first.slot.address);
    if (is_new && first.slot.field != nullptr) {
      const std::string step = "." + first.slot.field->name;
      known->second = state_.classes().named(class_name).size() == 1 &&
                      end_of(class_name + step) == end_of(to_string(first.owner.address) + step);
    }
    return known->second;
  }

  const State& state_;
  const RetainedTree& tree_;
  std::unordered_map<Address, Held> held_;
  std::unordered_map<Address, bool> starts_paths_;
};

}  // namespace

std::vector<std::string> holder_paths(const State& state, const RetainedTree& tree, std::span<const NodeId> nodes) {
  HolderPaths paths(state, tree, nodes);
  std::vector<std::string> texts;
  texts.reserve(nodes.size());
  for (const NodeId node : nodes) texts.push_back(paths.path_to(node));
  return texts;
}

}  // namespace heapreel::analysis
