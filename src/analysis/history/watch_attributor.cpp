#include "analysis/history/watch_attributor.h"

#include <algorithm>
#include <utility>

#include "analysis/history/value_summary.h"
#include "analysis/writes/jit_position_check.h"
#include "hotspot/code/bytecodes.h"

namespace heapreel::analysis {
namespace {

using format::ChangeKind;
using hotspot::FieldInfo;
using protocol::PathStep;

// The field that the frame's bytecode stores to, if the VM had resolved it and its class is still loaded.
const FieldInfo* field_stored_by(const StackFrame& frame, const State& state) {
  const auto* holder = frame.field_holder ? state.classes().find(frame.field_holder) : nullptr;
  if (holder == nullptr) return nullptr;
  for (const FieldInfo& field : holder->info->declared_fields) {
    if (field.offset == frame.field_offset && field.is_static() == (frame.opcode == hotspot::kPutStatic)) return &field;
  }
  return nullptr;
}

// An index goes through an element, or through the fields of a list or a map.
bool may_go_through(const PathStep& step, const StackFrame& frame, const FieldInfo* field) {
  if (hotspot::stores_element(frame.opcode)) return step.field.empty();
  if (field == nullptr) return !frame.field_holder && !hotspot::writes_header(frame.opcode);
  return step.field.empty() ? field->declarer->name.starts_with("java.util.") : field->name == step.field;
}

bool is_at_store(const StackFrame& frame) {
  return frame.bci >= 0 && !hotspot::is_call(frame.opcode);
}

// The owner may be gone by the next state, so this goes by the path and by the slot's offset.
bool is_misplaced(const LoggedWrite& write, const format::WatchedChange& change, const Path& path, const State& state) {
  if (!may_have_false_position(write)) return false;
  const StackFrame& frame = write.frames.front();
  const FieldInfo* field = field_stored_by(frame, state);
  const auto fits = [&](const PathStep& step) { return may_go_through(step, frame, field); };
  if (write.approximate) return true;
  if (change.kind == ChangeKind::kRedirect) return std::none_of(path.steps.begin(), path.steps.end(), fits);
  if (!fits(path.steps.back())) return true;
  if (!hotspot::stores_element(frame.opcode)) return field != nullptr && field->offset != change.slot - change.owner;
  const auto stored = ValueSummary::decode(change.after, change.collections);
  const hotspot::Slot element{.type = stored ? stored->value.type : hotspot::Type::kReference};
  return has_false_position(write, &element);
}

}  // namespace

Attribution attribute(WatchLog& log, const format::WatchedChange& change, const State& state) {
  LoggedWrite write = log.site_of(change);
  Attribution found{.certainty = Certainty::kExact};
  LoggedWrite described = write;
  const bool is_corrected = !write.corrected_frames.empty();
  if (is_corrected) {
    write.frames = std::exchange(write.corrected_frames, {});
    write.approximate = false;
  }
  // A corrected stack may end at a call, in which the store was inlined.
  const bool is_lost = (!is_corrected || is_at_store(write.frames.front())) &&
                       is_misplaced(write, change, log.watches()[change.watch].target.path, state);
  if (is_lost) {
    write.approximate = true;
    write.frames.clear();
    write.stack_status = format::StackStatus::kFailed;
  }
  if (is_lost || (is_corrected && write.frames.front().bci < 0)) {
    described.approximate = true;
    found.lead = std::move(described);
    found.reason = "the JIT kept no position for this store";
  }
  found.writer = std::move(write);
  return found;
}

WatchAttributor::WatchAttributor(const State& state) : state_(state), log_(state.timeline()->recording()) {
  if (log_.watches().empty()) return;
  log_.load(state.epoch());
  std::vector<Address> owners;
  for (const WatchLog::Watch& watch : log_.watches()) {
    const WatchLog::Stint& last = watch.stints.back();
    const auto end = last.is(format::Arming::kArmed) ? follow_watch(state, watch, last) : std::nullopt;
    owners.push_back(end && end->holder() != nullptr ? end->holder()->owner.address : Address());
  }
  log_.for_each_change([&](const format::WatchedChange& change, size_t stint) {
    const bool is_last = stint + 1 == log_.watches()[change.watch].stints.size();
    if (is_last && owners[change.watch] && change.kind == ChangeKind::kStore && change.before != change.after) {
      last_changes_[owners[change.watch] + (change.slot - change.owner)] = change;
    }
    return true;
  });
}

std::optional<Attribution> WatchAttributor::who_wrote(const hotspot::Slot& slot) {
  const auto last = last_changes_.find(slot.address);
  if (last == last_changes_.end()) return std::nullopt;
  const auto stored = ValueSummary::decode(last->second.after, last->second.collections);
  const auto held = state_.objects().read(slot);
  if (!stored || !held || !stored->resembles(ValueSummary::of(state_, *held))) return std::nullopt;
  return attribute(log_, last->second, state_);
}

}  // namespace heapreel::analysis
