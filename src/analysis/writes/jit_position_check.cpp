#include "analysis/writes/jit_position_check.h"

#include "hotspot/code/bytecodes.h"

namespace heapreel::analysis {
namespace {

bool can_store_to(const StackFrame& frame, const hotspot::Slot& slot) {
  // By hotspot::Type.
  constexpr std::array<uint8_t, 9> kElementStores = {84, 85, 81, 82, 84, 86, 79, 80, 83};
  const size_t type = static_cast<size_t>(slot.type) - static_cast<size_t>(hotspot::Type::kBoolean);
  if (slot.field == nullptr) return frame.opcode == kElementStores.at(type);
  const bool is_right_kind =
      slot.field->is_static() ? frame.opcode == hotspot::kPutStatic : hotspot::puts_instance_field(frame.opcode);
  return is_right_kind && (!frame.field_holder || (frame.field_holder == slot.field->declarer->klass &&
                                                   frame.field_offset == slot.field->offset));
}

}  // namespace

bool may_have_false_position(const LoggedWrite& write) {
  // Below native code the frame is at a real call, which is described exactly.
  if (write.frames.empty()) return false;
  const StackFrame& frame = write.frames.front();
  if (frame.tier != format::Tier::kC1 && frame.tier != format::Tier::kC2) return false;
  // An intrinsic has no frame of its own.
  return !frame.calls_intrinsic;
}

bool has_false_position(const LoggedWrite& write, const hotspot::Slot* slot) {
  if (!write.corrected_frames.empty()) return true;
  if (!may_have_false_position(write)) return false;
  const StackFrame& frame = write.frames.front();
  if (slot != nullptr) return !can_store_to(frame, *slot);
  return frame.opcode != hotspot::kPutStatic && !hotspot::puts_instance_field(frame.opcode) &&
         !hotspot::stores_element(frame.opcode) && !hotspot::writes_header(frame.opcode);
}

}  // namespace heapreel::analysis
