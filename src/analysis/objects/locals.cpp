#include "analysis/objects/locals.h"

#include <algorithm>

#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

using SlotKind = format::ScalarValue::Kind;

// `may_be_rebuilt` is for an interpreted frame that may have been a compiled one.
void read_variable(const State& state, const format::Variable& record, const FrameSlots& frame, bool may_be_rebuilt,
                   FunctionRef<void(uint64_t id)> resolve_scalar, LocalVariable& variable) {
  const auto type = hotspot::type_of_signature(record.signature);
  const bool is_wide = type == hotspot::Type::kLong || type == hotspot::Type::kDouble;
  const uint64_t index = uint64_t{record.slot} + (is_wide ? 1 : 0);
  if (!type || index >= frame.values.size()) return;
  const format::ScalarValue slot = frame.values[index];
  const bool is_reference = type == hotspot::Type::kReference;
  if (is_reference && slot.kind == SlotKind::kScalarObject) return resolve_scalar(slot.value);
  if (slot.kind != SlotKind::kWord && slot.kind != (is_reference ? SlotKind::kReference : SlotKind::kBits)) return;
  const auto value = hotspot::Value::narrowed(*type, slot.value);
  if (may_be_rebuilt && !record.is_read_later && value.bits == 0) return;
  variable.value = value;
  variable.view = brief_view(state, value);
}

}  // namespace

VariableTable::VariableTable(format::Bytes records) {
  format::for_each<format::Variables>(records,
                                      [&](const auto& each) { variables_[each.frame] = each.variable_records; });
}

format::Bytes VariableTable::at(uint64_t frame_key) const {
  const auto found = variables_.find(frame_key);
  return found != variables_.end() ? found->second : format::Bytes();
}

void FrameSlots::take(const format::Locals& record) {
  may_have_been_compiled = record.may_have_been_compiled;
  may_have_been_inlined = record.may_have_been_inlined;
  values.clear();
  for (format::Decoder decoder(record.slots); !decoder.done();)
    values.push_back({static_cast<SlotKind>(decoder.varint()), decoder.varint()});
}

std::vector<std::vector<LocalVariable>> read_locals(const State& state, std::span<const FrameSlots> frames,
                                                    ScalarResolver resolve_scalar) {
  std::vector<std::vector<LocalVariable>> locals(frames.size());
  bool may_be_rebuilt = false;
  for (auto depth = static_cast<int32_t>(frames.size()) - 1; depth >= 0; --depth) {
    const FrameSlots& frame = frames[depth];
    may_be_rebuilt =
        frame.is_interpreted && (frame.may_have_been_compiled || (may_be_rebuilt && frame.may_have_been_inlined));
    format::for_each<format::Variable>(frame.variable_records, [&](const format::Variable& record) {
      // A frame has a slot for each of its variables, which bounds what a damaged recording can ask for.
      if (record.slot >= frame.values.size() || locals[depth].size() >= frame.values.size()) return;
      LocalVariable variable{.name = hotspot::utf8_from_modified_utf8(record.name),
                             .slot = static_cast<int32_t>(record.slot),
                             .type = hotspot::signature_display_name(record.signature),
                             .is_receiver = record.is_receiver};
      read_variable(
          state, record, frame, may_be_rebuilt, [&](uint64_t id) { resolve_scalar(depth, id, variable); }, variable);
      variable.discarded = !variable.value && !variable.scalar_replaced;
      if (variable.discarded) variable.view.kind = ValueView::Kind::kUnknown;
      if (variable.discarded || variable.view.kind == ValueView::Kind::kNull) variable.view.type = variable.type;
      locals[depth].push_back(std::move(variable));
    });
    std::ranges::stable_sort(locals[depth], {}, &LocalVariable::slot);
  }
  return locals;
}

}  // namespace heapreel::analysis
