#include "analysis/graph/retention.h"

#include <algorithm>
#include <deque>

#include "analysis/objects/threads.h"
#include "analysis/state/progress_meter.h"

namespace heapreel::analysis {
namespace {

using hotspot::Object;
using hotspot::Reference;
using hotspot::Strength;

constexpr size_t kLinksAtEachEnd = 100;
// Dating a link across a full collection means matching two whole heaps, which must not dwarf the search itself.
constexpr uint64_t kMaxBytesToMatch = 32 << 20;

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

// Returns every object of the chain, from the root on.
std::vector<Address> find_chain(const State& state, const std::vector<Root>& roots, Retention& result) {
  std::vector<Address> classes;
  std::vector<Address> exact;
  std::vector<Address> conservative;
  for (const Root& root : roots) {
    (root.type != nullptr                           ? classes
     : root.kind == format::RootKind::kConservative ? conservative
                                                    : exact)
        .push_back(root.object);
  }
  Search search(state, result.object.address);
  const bool surely = search.run(classes, exact);
  if (!surely && !search.run(conservative, {})) return {};

  std::deque<ChainLink> upper;
  uint64_t skipped = 0;
  std::vector<Address> chain = {result.object.address};
  const Address start = search.climb([&](const ChainLink& link) {
    chain.push_back(link.owner.address);
    if (result.links.size() < kLinksAtEachEnd) return result.links.push_back(link);
    upper.push_back(link);
    if (upper.size() <= kLinksAtEachEnd) return;
    upper.pop_front();
    ++skipped;
  });
  if (skipped > 0) result.links.back().skipped_before = skipped;
  result.links.insert(result.links.end(), upper.begin(), upper.end());
  std::reverse(result.links.begin(), result.links.end());
  for (const Root& root : roots) {
    const bool usable = root.object == start && surely != (root.kind == format::RootKind::kConservative);
    // Of several, the one that says most about its place.
    if (usable && (!result.root || (result.root->type == nullptr && result.root->depth < 0))) result.root = root;
  }
  std::reverse(chain.begin(), chain.end());
  return chain;
}

// Finds the object's place in the dominator tree in one trace, without the memory that the whole tree takes. All its
// dominators are on the chain: they are the objects that nothing leads past. What is first reached from the object
// itself, once all else has been traced, is what it retains.
void find_dominance(const State& state, const std::vector<Root>& roots, std::span<const Address> chain,
                    Retention& result) {
  hotspot::AddressBitmap on_chain(state.heap_layout());
  hotspot::AddressBitmap met(state.heap_layout());
  for (const Address each : chain) on_chain.insert(each);
  size_t met_ahead = 0;
  const auto stops_at = [&](Address target) {
    if (!on_chain.contains(target)) return false;
    if (met.insert(target)) ++met_ahead;
    return true;
  };
  std::vector<Address> starts = objects_of(roots);
  std::erase_if(starts, stops_at);

  size_t started = 0;
  trace_through(
      state, starts,
      [&](const Reference& edge) { return edge.strength == Strength::kStrong && !stops_at(edge.target); },
      [&](const Object& object) {
        if (started < chain.size()) return;
        result.retained_bytes += object.size;
        ++result.retained_objects;
      },
      [&] {
        if (started == chain.size()) return Address();
        const Address next = chain[started++];
        if (--met_ahead == 0 && started < chain.size()) result.dominator = next;
        return next;
      });
}

void describe_root(const State& state, Retention& result) {
  if (!result.root || !result.root->thread) return;
  const Root& root = *result.root;
  result.thread = thread_name(state, root.thread);
  format::for_each<format::Thread>(state.root_records(), [&](const format::Thread& thread) {
    if (thread.object != root.thread) return;
    const auto frames = FrameTable(state.root_records()).resolve(thread.frames);
    if (root.depth >= 0 && static_cast<size_t>(root.depth) < frames.size()) result.frame = frames[root.depth];
  });
}

// A link on its way back through the epochs.
struct Dating {
  ChainLink* link;
  Address owner;
  Address target;
  Since since;
};

// Moves it to the earlier state, unless the slot did not hold the same object there.
bool step_back(const State& earlier, const Identity& identity, Dating& dating) {
  const Counterpart owner = identity.backward(dating.owner);
  const Counterpart target = identity.backward(dating.target);
  dating.since.evidence = std::max({dating.since.evidence, owner.evidence, target.evidence});
  const hotspot::Slot slot{owner.address + (dating.link->reference.slot.address - dating.link->owner.address),
                           hotspot::Type::kReference};
  if (!owner.address || !target.address || earlier.objects().read(slot) != hotspot::Value::of(target.address))
    return false;
  dating = {dating.link, owner.address, target.address, {earlier.epoch(), false, dating.since.evidence}};
  return true;
}

void attribute(const State& state, FirstTouchAttributor& writers, const Dating& dating) {
  const auto owner = state.objects().object_at(dating.owner);
  hotspot::Slot slot = dating.link->reference.slot;
  slot.address = dating.owner + (slot.address - dating.link->owner.address);
  if (owner && dating.since.evidence != Evidence::kShape) dating.link->attribution = writers.who_wrote(*owner, slot);
}

// The chain as a path. It can be older than its links: a list that grows gets a new array, and keeps its elements.
class Route {
 public:
  Route(const Retention& retention, uint64_t epoch)
      : links_(retention.links),
        root_(retention.root->object),
        target_(retention.object.address),
        since_{epoch, true} {}

  const Since& since() const { return since_; }
  bool is_open() const { return since_.or_earlier; }

  void step_back(const State& earlier, const Identity& identity) {
    const Counterpart root = identity.backward(root_);
    const Counterpart target = identity.backward(target_);
    Address place = root.address;
    for (const ChainLink& link : links_) {
      const auto owner = earlier.objects().object_at(place);
      const uint64_t offset = link.reference.slot.address - link.owner.address;
      const bool alike = owner && owner->type->name == link.owner.type->name && offset < owner->size;
      const auto value = alike ? earlier.objects().read({place + offset, hotspot::Type::kReference}) : std::nullopt;
      place = value ? value->address() : Address();
    }
    const bool held = place && place == target.address;
    since_ = {held ? earlier.epoch() : since_.epoch, held, std::max({since_.evidence, root.evidence, target.evidence})};
    root_ = root.address;
    target_ = target.address;
  }

 private:
  const std::vector<ChainLink>& links_;
  Address root_;
  Address target_;
  Since since_;
};

void date_chain(const State& state, Retention& retention) {
  std::vector<ChainLink>& links = retention.links;
  Timeline& timeline = *state.timeline();
  std::vector<Dating> open;
  for (ChainLink& link : links) {
    if (link.reference.slot.address)
      open.push_back({&link, link.owner.address, link.reference.target, {state.epoch()}});
  }
  std::optional<Route> route;
  const auto is_plain = [](const ChainLink& link) { return link.reference.slot.address && link.skipped_before == 0; };
  if (!links.empty() && std::all_of(links.begin(), links.end(), is_plain)) route.emplace(retention, state.epoch());

  auto later = std::make_unique<State>(state.timeline(), state.epoch());
  while ((!open.empty() || (route && route->is_open())) && later->epoch() > timeline.first_epoch()) {
    if (state.progress()) state.progress()("dating the chain", state.epoch() - later->epoch(), state.epoch());
    const auto relocations = timeline.relocations(later->epoch());
    auto earlier = std::make_unique<State>(state.timeline(), later->epoch() - 1);
    const bool needs_matching = relocations->has_full_collection() || relocations->loses_objects();
    if (needs_matching && later->used_bytes() > kMaxBytesToMatch) break;
    {
      const Identity identity(*earlier, *later);
      if (route && route->is_open()) route->step_back(*earlier, identity);
      std::optional<FirstTouchAttributor> writers;
      for (Dating& dating : open) {
        if (step_back(*earlier, identity, dating)) continue;
        if (!writers) writers.emplace(*later);
        attribute(*later, *writers, dating);
        dating.link->since = dating.since;
      }
      std::erase_if(open, [](const Dating& dating) { return dating.link->since.has_value(); });
    }
    later = std::move(earlier);
  }
  for (const Dating& dating : open) dating.link->since = {dating.since.epoch, true, dating.since.evidence};
  if (route) retention.since = route->since();
}

}  // namespace

Retention retention_of(const State& state, const Object& object) {
  Retention result{object};
  const std::vector<Root> roots = roots_of(state);
  const std::vector<Address> chain = find_chain(state, roots, result);
  if (!result.root) {
    if (trace(state, objects_of(roots), Strength::kWeak).contains(object.address)) {
      result.held = state.reachable().contains(object.address) ? Strength::kSoft : Strength::kWeak;
    }
    return result;
  }
  describe_root(state, result);
  find_dominance(state, roots, chain, result);
  if (state.timeline()) date_chain(state, result);
  return result;
}

}  // namespace heapreel::analysis
