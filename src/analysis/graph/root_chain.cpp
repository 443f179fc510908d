#include "analysis/graph/root_chain.h"

#include <algorithm>
#include <deque>

#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

using hotspot::Object;
using hotspot::Reference;
using hotspot::Strength;

constexpr size_t kLinksAtEachEnd = 100;

// A breadth-first search that keeps no parents: it finds them again among the objects of the level above.
class Search {
 public:
  Search(const State& state, Address target) : state_(state), target_(target), seen_(state.heap_layout()) {}

  // `classes` start one level above `others`, so that a static field counts as no farther than a local variable.
  bool run(std::span<const Address> classes, std::span<const Address> others) {
    ProgressMeter meter(state_.progress(), "searching from the roots", state_.used_bytes());
    queue_.clear();
    level_starts_.clear();
    for (const Address each : classes) add(each);
    size_t begin = 0;
    for (bool first = true; !seen_.contains(target_) && (first || begin < queue_.size()); first = false) {
      const size_t end = queue_.size();
      // In address order, so that a level decompresses each block once.
      std::sort(queue_.begin() + static_cast<int64_t>(begin), queue_.end());
      level_starts_.resize(end + 1);
      level_starts_[begin] = level_starts_[end] = true;
      for (; begin < end && !seen_.contains(target_); ++begin) {
        const auto object = state_.objects().object_at(queue_[begin]);
        if (!object) continue;
        for_each_strong_edge(*object, [&](const Reference& edge) { add(edge.target); });
        meter.advance(object->size);
      }
      for (const Address each : first ? others : others.first(0)) add(each);
      begin = end;
    }
    return seen_.contains(target_);
  }

  // After a run that succeeded: the links from the target up, until one of the starts. Returns that start.
  Address climb(FunctionRef<void(const ChainLink&)> visit) const {
    Address current = target_;
    ProgressMeter meter(state_.progress(), "climbing back", queue_.size(), 1 << 16);
    for (size_t end = level_starts_.empty() ? 0 : level_starts_.size() - 1; end > 0;) {
      std::optional<ChainLink> link;
      do {
        const auto owner = link ? std::nullopt : state_.objects().object_at(queue_[end - 1]);
        if (owner) {
          for_each_strong_edge(*owner, [&](const Reference& edge) {
            if (!link && edge.target == current) link = {*owner, edge};
          });
        }
        meter.advance(1);
      } while (!level_starts_[--end]);
      if (!link) break;
      visit(*link);
      current = link->owner.address;
    }
    return current;
  }

 private:
  void add(Address address) {
    if (seen_.insert(address)) queue_.push_back(address);
  }

  void for_each_strong_edge(const Object& object, FunctionRef<void(const Reference&)> visit) const {
    for_each_edge(state_, object, [&](const Reference& edge) {
      if (edge.strength == Strength::kStrong) visit(edge);
    });
  }

  const State& state_;
  Address target_;
  hotspot::AddressBitmap seen_;
  std::deque<Address> queue_;
  std::vector<bool> level_starts_;  // By position in the queue, up to the start of the last level.
};

}  // namespace

std::string ChainLink::field() const {
  if (reference.slot.address) return slot_name(owner, reference.slot);
  if (reference.slot.index == kClassEdge) return "(class)";
  return reference.slot.index == kConstantsEdge ? "(constants)" : "(superclass)";
}

std::optional<RootChain> find_root_chain(const State& state, const std::vector<Root>& roots, Address object) {
  std::vector<Address> classes;
  std::vector<Address> exact;
  std::vector<Address> conservative;
  for (const Root& root : roots) {
    if (root.type != nullptr) {
      classes.push_back(root.object);
    } else if (root.kind == format::RootKind::kConservative) {
      conservative.push_back(root.object);
    } else {
      exact.push_back(root.object);
    }
  }
  Search search(state, object);
  const bool surely = search.run(classes, exact);
  if (!surely && !search.run(conservative, {})) return std::nullopt;

  RootChain result{.objects = {object}};
  std::deque<ChainLink> upper;
  uint64_t skipped = 0;
  const Address start = search.climb([&](const ChainLink& link) {
    result.objects.push_back(link.owner.address);
    if (result.links.size() < kLinksAtEachEnd) return result.links.push_back(link);
    upper.push_back(link);
    if (upper.size() <= kLinksAtEachEnd) return;
    upper.pop_front();
    ++skipped;
  });
  if (skipped > 0) result.links.back().skipped_before = skipped;
  result.links.insert(result.links.end(), upper.begin(), upper.end());
  std::reverse(result.links.begin(), result.links.end());
  std::reverse(result.objects.begin(), result.objects.end());
  for (ChainLink& link : result.links) link.target = brief_view(state, hotspot::Value::of(link.reference.target));

  const Root* best = nullptr;
  for (const Root& root : roots) {
    const bool usable = root.object == start && surely != (root.kind == format::RootKind::kConservative);
    // Of several, the one that says most about its place.
    if (usable && (best == nullptr || (best->type == nullptr && best->depth < 0))) best = &root;
  }
  if (best == nullptr) return std::nullopt;
  result.root = *best;
  return result;
}

}  // namespace heapreel::analysis
