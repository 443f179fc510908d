#include "analysis/graph/chain_dating.h"

#include <algorithm>

#include "analysis/identity/identity.h"

namespace heapreel::analysis {
namespace {

// Dating a link across a full collection means matching two whole heaps, which must not dwarf the search itself.
constexpr uint64_t kMaxBytesToMatch = 32 << 20;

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

void attribute(const State& state, FirstTouchAttributor& attributor, const Dating& dating) {
  const auto owner = state.objects().object_at(dating.owner);
  hotspot::Slot slot = dating.link->reference.slot;
  slot.address = dating.owner + (slot.address - dating.link->owner.address);
  if (owner && dating.since.evidence != Evidence::kShape) dating.link->attribution = attributor.who_wrote(*owner, slot);
}

// The chain as a path. It can be older than its links: a list that grows gets a new array, and keeps its elements.
class Route {
 public:
  Route(const RootChain& chain, uint64_t epoch)
      : links_(chain.links), root_(chain.root.object), target_(chain.objects.back()), since_{epoch, true} {}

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

}  // namespace

std::optional<Since> date_chain(const State& state, RootChain& chain) {
  std::vector<ChainLink>& links = chain.links;
  Timeline& timeline = *state.timeline();
  std::vector<Dating> open;
  for (ChainLink& link : links) {
    if (link.reference.slot.address)
      open.push_back({&link, link.owner.address, link.reference.target, {state.epoch()}});
  }
  std::optional<Route> route;
  const auto is_plain = [](const ChainLink& link) { return link.reference.slot.address && link.skipped_before == 0; };
  if (!links.empty() && std::all_of(links.begin(), links.end(), is_plain)) route.emplace(chain, state.epoch());

  FleetingSites fleeting(timeline.recording());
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
      std::optional<FirstTouchAttributor> attributor;
      for (Dating& dating : open) {
        if (step_back(*earlier, identity, dating)) continue;
        if (!attributor) attributor.emplace(*later, fleeting);
        attribute(*later, *attributor, dating);
        dating.link->since = dating.since;
      }
      std::erase_if(open, [](const Dating& dating) { return dating.link->since.has_value(); });
    }
    later = std::move(earlier);
  }
  for (const Dating& dating : open) dating.link->since = {dating.since.epoch, true, dating.since.evidence};
  return route ? std::optional(route->since()) : std::nullopt;
}

}  // namespace heapreel::analysis
