#include "analysis/history/tracked_slots.h"

#include "hotspot/objects/containers.h"

namespace heapreel::analysis {

TrackedSlots::TrackedSlots(const State& state, const Destination& destination, uint32_t elements)
    : state_(&state),
      destination_(&destination),
      are_fields_(destination.links.empty() && destination.value.is_reference() && destination.can_be_watched) {
  const hotspot::ObjectReader& reader = state.objects();
  if (are_fields_) {
    owner_ = reader.object_at(destination.value.address());
    return;
  }
  count_ = 1;
  const Link* holder = destination.holder();
  if (holder == nullptr) return;
  owner_ = holder->owner;
  if (elements == 1 || destination.links.size() < 2) return;
  const auto object = reader.object_at(destination.links.rbegin()[1].value.address());
  const auto container = object ? hotspot::Container::of(reader, *object) : std::nullopt;
  const auto sequence = container ? container->as_sequence() : std::nullopt;
  if (container && !sequence && container->kind() == hotspot::Container::Kind::kSequence) {
    throw Error("a range needs an array or a list that keeps one, and not a " + object->type->name +
                ": give each index as a path");
  }
  if (sequence && holder->slot.index < sequence->length)
    count_ = std::min(elements, sequence->length - holder->slot.index);
}

std::optional<hotspot::Slot> TrackedSlots::slot(uint64_t key) const {
  if (!owner_) return std::nullopt;
  const hotspot::ObjectReader& reader = state_->objects();
  if (are_fields_) {
    const auto found = key < owner_->size ? reader.slot_at(*owner_, owner_->address + key) : std::nullopt;
    return found && found->address == owner_->address + key ? found : std::nullopt;
  }
  if (key >= count_) return std::nullopt;
  const hotspot::Slot& first = destination_->links.back().slot;
  return key == 0 ? first : reader.element(*owner_, first.index + key);
}

std::optional<hotspot::Value> TrackedSlots::value(uint64_t key) const {
  if (key == 0 && count_ > 0) return destination_->value;
  const auto place = slot(key);
  return place ? state_->objects().read(*place) : std::nullopt;
}

std::optional<uint64_t> TrackedSlots::key_at(uint64_t offset) const {
  if (!owner_) return std::nullopt;
  const Address address = owner_->address + offset;
  const uint64_t key = are_fields_ ? offset : (address - extent().begin) / (extent().size() / count_);
  const auto place = slot(key);
  return place && place->address == address ? std::optional(key) : std::nullopt;
}

bool TrackedSlots::overlap(AddressRange range) const {
  return owner_ && range.overlaps(are_fields_ ? owner_->range() : extent());
}

AddressRange TrackedSlots::extent() const {
  if (!owner_ || are_fields_) return {};
  const hotspot::Slot& first = destination_->links.back().slot;
  return {first.address, first.address + uint64_t{count_} * state_->objects().size_of(first.type)};
}

}  // namespace heapreel::analysis
