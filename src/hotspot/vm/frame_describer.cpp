#include "hotspot/vm/frame_describer.h"

#include <utility>

namespace heapreel::hotspot {

uint64_t FrameDescriber::key_for(const JavaFrame& frame) {
  const uint64_t key = catalog_.key_for(frame, 0, sink_);
  if (!trusts_values() || std::exchange(seen_variables_[(key >> 1) % seen_variables_.size()], key) == key) return key;
  const format::Bytes variables = variables_.variables_at(frame.method, frame.bci);
  if (!variables.empty()) sink_.put(format::Variables{key, variables});
  return key;
}

std::optional<format::Locals> FrameDescriber::locals_of(const JavaFrame& frame, FrameValues::Stack stack) {
  const uint32_t count = std::min(vm_.metadata.max_locals(frame.method), format::kMaxLocalSlots);
  if (!trusts_values() || frame.bci < 0 || count == 0) return std::nullopt;
  format::Locals locals;
  format::Encoder slots(slots_.data());
  if (frame.blob.address) {
    if (!frame.at_safepoint) return std::nullopt;
    FrameValues(vm_.structs, vm_.code, vm_.model, frame, stack).for_each_value([&](int32_t slot, auto value) {
      if (slot >= 0 && static_cast<uint32_t>(slot) < count) slots(value.kind, value.value);
    });
  } else {
    locals.may_have_been_compiled = vm_.methods.may_have_been_compiled(frame.method);
    locals.may_have_been_inlined = vm_.methods.may_be_inlined_while_cold(frame.method);
    const Address first = stack == FrameValues::Stack::kLive ? vm_.stacks.interpreted_locals(frame) : Address();
    for (uint32_t slot = 0; first && slot < count; ++slot) {
      const auto word = vm_.structs.memory().load<uint64_t>(first - slot * kWordSize);
      if (!word) return std::nullopt;
      slots(format::ScalarValue::Kind::kWord, *word);
    }
  }
  locals.slots = {slots_.data(), slots.size()};
  return locals;
}

}  // namespace heapreel::hotspot
