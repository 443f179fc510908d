#include "analysis/graph/lasting_paths.h"

#include <deque>

#include "analysis/graph/lasting_links.h"
#include "analysis/objects/path.h"

namespace heapreel::analysis {
namespace {

constexpr int kMaxRounds = 3;
constexpr std::array<int64_t, 6> kNearbyEpochs = {-16, -4, -2, 1, 4, 16};

// Another state, in which a path should lead to the same object.
struct Witness {
  const State& state;
  std::function<Whereabouts(Address)> place_of;

  // Where a collection hid the moves, any object of the class will do.
  bool agrees(const State& own, Address ours, Address theirs) const {
    const Whereabouts place = place_of(ours);
    if (place.kind != Whereabouts::Kind::kUnknown) return place.known() && place.address == theirs;
    const auto one = own.objects().object_at(ours);
    const auto other = state.objects().object_at(theirs);
    return one && other && one->type->name == other->type->name;
  }
};

// A path that was found in one state, ready to be tried in others.
struct Trial {
  LastingPath path;
  const hotspot::ClassInfo* start = nullptr;
  Address mirror;
  std::vector<Link> links;
};

// Starting at the class's address spares a search by name.
std::optional<Destination> walk_from(const State& state, Address mirror, const std::string& steps) {
  try {
    return evaluate(state, Path::parse(to_string(mirror) + steps), Hints::kNone);
  } catch (const DamageError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Trial> trial_of(const State& state, LinkChain chain, const hotspot::Object& object) {
  const hotspot::ObjectReader& reader = state.objects();
  Trial trial{.mirror = chain.empty() ? object.address : chain.front().owner.address};
  const auto* start = reader.mirrored_class(chain.empty() ? object : chain.front().owner);
  const hotspot::FieldInfo* last = chain.empty() ? nullptr : chain.back().slot.field;
  if (const auto value = value_slot_of_entry(object)) {
    trial.path.end = LastingPath::End::kMapEntry;
    chain.push_back({object, *value});
  } else if (last != nullptr && last->name == "elementData" && last->declarer->name == "java.util.ArrayList") {
    trial.path.end = LastingPath::End::kListElements;
    chain.pop_back();
  }
  const auto steps = spell_steps(reader, chain);
  auto reached = steps ? walk_from(state, trial.mirror, *steps) : std::nullopt;
  if (start == nullptr || !steps || !reached) return std::nullopt;
  if (!chain.empty() && (reached->links.empty() || reached->links.back().slot.address != chain.back().slot.address)) {
    return std::nullopt;
  }
  trial.start = start->info.get();
  trial.path.class_name = start->info->name;
  trial.path.steps = *steps;
  trial.links = std::move(reached->links);
  return trial;
}

// The slot of the first link that is otherwise in the witness, or null if the path holds there.
Address broken_link(const State& state, const Trial& trial, Address object, const Witness& witness) {
  if (trial.links.empty() || witness.place_of(object).kind == Whereabouts::Kind::kAbsent) return {};
  const auto* same_class = witness.state.classes().find(trial.start->klass);
  const Whereabouts place = witness.place_of(trial.mirror);
  const bool is_loaded = same_class != nullptr && same_class->info->name == trial.start->name;
  const Address mirror = place.known() ? place.address : is_loaded ? same_class->mirror : Address();
  const size_t start_length = to_string(trial.mirror).size();
  const auto holds = [&](const Link& link) {
    const auto theirs = walk_from(witness.state, mirror, link.text.substr(start_length));
    if (!theirs || theirs->links.empty()) return false;
    // An entry's value is what changed.
    if (&link == &trial.links.back() && trial.path.end == LastingPath::End::kMapEntry) return true;
    return witness.agrees(state, link.value.address(), theirs->value.address());
  };
  if (holds(trial.links.back())) return {};
  return std::ranges::find_if_not(trial.links, holds)->slot.address;
}

// The states around one, as far as they can be read.
class NearbyStates {
 public:
  explicit NearbyStates(const State& state) : state_(state) {}

  Address broken_link_of(const Trial& trial, Address object) {
    if (trial.links.empty() || !state_.timeline()) return {};
    try {
      if (!std::exchange(opened_, true)) open();
      for (const Witness& witness : witnesses_) {
        if (const Address slot = broken_link(state_, trial, object, witness)) return slot;
      }
    } catch (const DamageError&) {
      // An answer must not fail for an epoch that only its advice reads.
      witnesses_.clear();
    }
    return {};
  }

 private:
  void open() {
    const Timeline& timeline = *state_.timeline();
    uint64_t previous = state_.epoch();
    for (const int64_t distance : kNearbyEpochs) {
      const auto epoch = static_cast<uint64_t>(std::clamp(static_cast<int64_t>(state_.epoch()) + distance,
                                                          static_cast<int64_t>(timeline.first_epoch()),
                                                          static_cast<int64_t>(timeline.last_epoch())));
      if (epoch == state_.epoch() || epoch == std::exchange(previous, epoch)) continue;
      const State& other = states_.emplace_back(state_.timeline(), epoch);
      const Identity& identity = identities_.emplace_back(state_, other);
      witnesses_.push_back({other, [&identity](Address address) { return identity.recorded_after(address); }});
    }
  }

  const State& state_;
  bool opened_ = false;
  std::deque<State> states_;
  std::deque<Identity> identities_;
  std::vector<Witness> witnesses_;
};

Witness witness_of(const EarlierState& earlier) {
  return {earlier.state, [&identity = earlier.identity](Address address) {
            const Address found = identity.backward(address).address;
            return Whereabouts{found ? Whereabouts::Kind::kAt : Whereabouts::Kind::kAbsent, found};
          }};
}

}  // namespace

std::string LastingPath::to_slot(const State& state, const OwnedSlot& slot) const {
  if (end != End::kMapEntry) return class_name + steps + spell_steps(state.objects(), {&slot, 1}).value_or("");
  const auto value = value_slot_of_entry(slot.owner);
  return value && value->address == slot.slot.address ? class_name + steps : "";
}

std::unordered_map<Address, LastingPath> find_lasting_paths(const State& state, std::unordered_set<Address> objects,
                                                            const std::optional<EarlierState>& earlier) {
  std::unordered_map<Address, LastingPath> paths;
  std::unordered_set<Address> avoided;
  NearbyStates nearby(state);
  for (int round = 0; round < kMaxRounds && !objects.empty(); ++round) {
    const auto found = find_firm_chains(state, std::exchange(objects, {}), avoided);
    // In order of address, to read each page once.
    for (const auto& [address, chain] : std::map(found.begin(), found.end())) {
      const auto object = state.objects().object_at(address);
      const auto trial = object ? trial_of(state, chain, *object) : std::nullopt;
      if (!trial) continue;
      Address broken = earlier ? broken_link(state, *trial, address, witness_of(*earlier)) : Address();
      if (!broken) {
        broken = nearby.broken_link_of(*trial, address);
        if (!broken || !paths.contains(address)) paths[address] = trial->path;
      }
      if (!broken) continue;
      avoided.insert(broken);
      objects.insert(address);
    }
  }
  return paths;
}

}  // namespace heapreel::analysis
