#include "analysis/writes/write_targets.h"

#include "analysis/objects/names.h"
#include "analysis/writes/line_proof.h"

namespace heapreel::analysis {

std::optional<WriteTarget> WriteTargets::look(LoggedWrite& write, uint64_t epoch, Whereabouts place) {
  if (!place.known()) return std::nullopt;
  const auto [side, is_new] = sides_.try_emplace(epoch, timeline_, epoch);
  if (is_new && side != sides_.begin()) side->second.finder.inherit(std::prev(side)->second.finder);
  std::erase_if(sides_, [&](const auto& each) { return each.first + 1 < epoch || each.first > epoch + 1; });

  const hotspot::ObjectReader& reader = side->second.state.objects();
  const auto object = side->second.finder.covering(place.address);
  // A filler has taken a dead object's place.
  if (!object || object->type->name.starts_with("jdk.internal.vm.Filler")) return std::nullopt;
  WriteTarget target{.class_name = object->type->name, .object = object->address, .epoch = epoch};
  StoreFacts facts;
  if (const auto slot = reader.slot_at(*object, place.address)) {
    const bool starts_there = slot->address == place.address;
    facts = StoreFacts::of_slot(
        *slot, starts_there ? write.stored_at(write.address, reader.size_of(slot->type)) : std::nullopt);
    target.class_name = owner_name(*object, *slot);
    target.field = slot_name(*object, *slot);
    target.is_static = slot->field != nullptr && slot->field->is_static();
  } else if (place.address - object->address <
             (object->type->is_array() ? object->type->base_size : reader.header_size())) {
    facts = StoreFacts::of_header();
    target.field = "(header)";
  }
  facts.may_be_new = epoch == write.epoch;
  prove_line(write, facts);
  return target;
}

void WriteTargets::identify(LoggedWrite& write) {
  if (write.window) return;
  const auto relocations = timeline_->relocations(write.epoch);
  if (write.epoch > timeline_->first_epoch()) {
    write.target = look(write, write.epoch - 1, relocations->backward(write.address, write.collections));
  }
  if (!write.target) write.target = look(write, write.epoch, relocations->forward(write.address, write.collections));
}

}  // namespace heapreel::analysis
