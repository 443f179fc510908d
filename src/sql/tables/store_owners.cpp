#include "sql/tables/store_owners.h"

#include <algorithm>
#include <utility>

#include "analysis/identity/identity.h"

namespace heapreel::sql {
namespace {

enum class Direction : uint8_t { kForward, kBackward };

// Takes objects from the state before an epoch to the one after it, or back. Says whether any may be a look-alike.
bool carry_across(Heap& heap, uint64_t epoch, Direction direction, std::unordered_map<Address, uint32_t>& objects) {
  const bool is_forward = direction == Direction::kForward;
  const auto before = heap.open(epoch - 1);
  const auto now = heap.open(epoch);
  const analysis::Identity identity(before->state(), now->state());
  const auto moves = heap.anchor().timeline()->relocations(epoch);
  bool has_doubt = false;
  for (const auto& [address, number] : std::exchange(objects, {})) {
    analysis::Counterpart found;
    if ((is_forward ? moves->forward(address) : moves->backward(address)).kind !=
        analysis::Whereabouts::Kind::kUnknown) {
      found.address = is_forward ? identity.expected_after(address) : identity.expected_before(address);
    } else {
      found = is_forward ? identity.forward(address) : identity.backward(address);
      // The trace follows its own objects, and may know that the match is another one.
      const analysis::Whereabouts origin = is_forward ? moves->backward(found.address) : moves->forward(found.address);
      if (origin.kind != analysis::Whereabouts::Kind::kUnknown && origin.address != address) continue;
    }
    if (!found.address) continue;
    objects[found.address] = number;
    has_doubt |= found.evidence == analysis::Evidence::kShape;
  }
  return has_doubt;
}

}  // namespace

StoreOwners::StoreOwners(Heap& heap) : first_epoch_(heap.first_epoch()) {
  const analysis::State& anchor = heap.anchor();
  const format::Recording& recording = anchor.timeline()->recording();
  analysis::WriteTargets targets(anchor.timeline());
  Numbers present;
  const auto leave_state = [&](uint64_t epoch) {
    if (epoch != anchor.epoch()) return;
    for (const auto& [address, number] : present) anchor_places_[number] = address;
  };
  for (uint64_t epoch = first_epoch_; epoch <= heap.last_epoch(); ++epoch) {
    if (anchor.progress()) anchor.progress()("following owners", epoch, heap.last_epoch() + 1);
    Owners& owners = owners_.emplace_back(list_owners(heap, targets, epoch));
    if (epoch > first_epoch_) {
      number(owners, epoch - 1, present);
      leave_state(epoch - 1);
    }
    if (epoch > first_epoch_ && recording.entry(epoch).has(format::Stream::kCollections))
      may_have_look_alikes_ |= carry_across(heap, epoch, Direction::kForward, present);
    number(owners, epoch, present);
    for (auto& [place, its_number] : owners) {
      if (place.is_in_state) continue;
      its_number = anchor_places_.size();
      anchor_places_.emplace_back();
    }
  }
  leave_state(heap.last_epoch());
  follow_back(heap);
}

StoreOwners::Owners StoreOwners::list_owners(Heap& heap, analysis::WriteTargets& targets, uint64_t epoch) {
  constexpr uint64_t kProgressStride = 1 << 16;
  std::set<EpochStores::Place> places;
  uint64_t passed = 0;
  for (EpochStores stores(heap, targets, epoch); stores.next();) {
    if (const EpochStores::Place place = stores.owner(); place.address) places.insert(place);
    if (++passed % kProgressStride == 0 && heap.anchor().progress())
      heap.anchor().progress()("following owners", epoch, heap.last_epoch() + 1);
  }
  Owners owners;
  owners.reserve(places.size());
  for (const EpochStores::Place& place : places) owners.emplace_back(place, 0);
  return owners;
}

// Those that are known by their addresses in that state.
void StoreOwners::number(Owners& owners, uint64_t state, Numbers& present) {
  for (auto& [place, its_number] : owners) {
    if (!place.is_in_state || place.time != state) continue;
    const auto [known, is_new] = present.try_emplace(place.address, anchor_places_.size());
    its_number = known->second;
    if (!is_new) continue;
    anchor_places_.emplace_back();
    arrivals_[state][place.address] = its_number;
  }
}

// An object whose first store comes after STATE may have been there already.
void StoreOwners::follow_back(Heap& heap) {
  Numbers present;
  for (uint64_t epoch = heap.last_epoch(); epoch > heap.anchor().epoch(); --epoch) {
    if (heap.anchor().progress()) heap.anchor().progress()("following back", heap.last_epoch() - epoch, epoch);
    present.merge(arrivals_[epoch]);
    may_have_look_alikes_ |= carry_across(heap, epoch, Direction::kBackward, present);
  }
  for (const auto& [address, known] : present) anchor_places_[known] = address;
  arrivals_.clear();
}

Cell StoreOwners::name_of(uint64_t epoch, const EpochStores::Place& place) const {
  const Owners& owners = owners_.at(epoch - first_epoch_);
  const auto found = std::ranges::lower_bound(owners, place, {}, &Owners::value_type::first);
  if (found == owners.end() || found->first != place) return {};
  const Address address = anchor_places_[found->second];
  return address ? Cell(address) : Cell("#" + std::to_string(found->second));
}

}  // namespace heapreel::sql
