#include "analysis/graph/root_chain.h"

#include <algorithm>
#include <deque>

#include "analysis/state/object_scanner.h"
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
  Search(const State& state, Address target)
      : state_(state), target_(target), scanner_(state), seen_(state.heap_layout()) {}

  // `classes` start one level above `others`, so that a static field counts as no farther than a local variable.
  bool run(std::span<const Address> classes, std::span<const Address> others) {
    ProgressMeter meter(state_.progress(), "searching from the roots", state_.used_bytes());
    queue_.clear();
    level_starts_.clear();
    reaches_.clear();
    for (const Address each : classes) add(each);
    size_t begin = 0;
    for (bool first = true; !seen_.contains(target_) && (first || begin < queue_.size()); first = false) {
      const size_t end = queue_.size();
      sort_from(begin);
      reaches_.resize(end / kObjectsPerReach + 1, kNoReach);
      level_starts_.resize(end + 1);
      level_starts_[begin] = level_starts_[end] = true;
      for (; begin < end && !seen_.contains(target_); ++begin) {
        AddressRange& reach = reaches_[begin / kObjectsPerReach];
        scanner_.scan(
            queue_[begin], [&](const Object& object, uint32_t) { meter.advance(object.size); },
            [&](const Reference& edge) {
              if (edge.strength != Strength::kStrong) return;
              add(edge.target);
              if (edge.slot.address) reach = {std::min(reach.begin, edge.target), std::max(reach.end, edge.target + 1)};
            });
      }
      for (; begin < end; ++begin) reaches_[begin / kObjectsPerReach] = kAnyReach;
      for (const Address each : first ? others : others.first(0)) add(each);
    }
    return seen_.contains(target_);
  }

  // After a run that succeeded: the links from the target up, until one of the starts. Returns that start.
  Address climb(FunctionRef<void(const ChainLink&)> visit) {
    hotspot::AddressBitmap held_by_vm(state_.heap_layout());
    for (const auto* type : state_.classes().all()) {
      held_by_vm.insert(type->mirror);
      held_by_vm.insert(type->constants);
    }
    Address current = target_;
    ProgressMeter meter(state_.progress(), "climbing back", queue_.size(), 1 << 16);
    for (size_t end = level_starts_.empty() ? 0 : level_starts_.size() - 1; end > 0;) {
      std::optional<ChainLink> link;
      const bool may_be_hidden = held_by_vm.contains(current);
      do {
        if (!link && (may_be_hidden || reaches_[(end - 1) / kObjectsPerReach].contains(current))) {
          Object owner;
          scanner_.scan(
              queue_[end - 1], [&](const Object& object, uint32_t) { owner = object; },
              [&](const Reference& edge) {
                if (!link && edge.target == current && edge.strength == Strength::kStrong) link = {owner, edge};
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

  // In address order, so that a level decompresses each block once.
  void sort_from(size_t begin) {
    constexpr size_t kFewestForBitmap = 1 << 16;
    auto next = queue_.begin() + static_cast<int64_t>(begin);
    if (queue_.size() - begin < kFewestForBitmap) return std::sort(next, queue_.end());
    hotspot::AddressBitmap level(state_.heap_layout());
    std::for_each(next, queue_.end(), [&](Address each) { level.insert(each); });
    level.for_each([&](Address each) { *next++ = each; });
  }

  static constexpr size_t kObjectsPerReach = 1024;
  static constexpr AddressRange kNoReach{Address(UINT64_MAX), Address()};
  static constexpr AddressRange kAnyReach{Address(), Address(UINT64_MAX)};

  const State& state_;
  Address target_;
  ObjectScanner scanner_;
  hotspot::AddressBitmap seen_;
  std::deque<Address> queue_;
  std::vector<bool> level_starts_;  // By position in the queue, up to the start of the last level.
  // Where the slots of each run of the queue point, so that the climb need not read most runs again.
  std::vector<AddressRange> reaches_;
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
