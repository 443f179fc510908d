#include "analysis/history/watch_attributor.h"

#include <algorithm>
#include <utility>

#include "analysis/history/value_summary.h"
#include "analysis/writes/line_proof.h"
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

// The owner may be gone by the next state, so this goes by the path and by the slot's offset.
StoreFacts facts_of(const format::WatchedChange& change, const Path& path) {
  StoreFacts facts{.may_be_header = false, .may_be_new = false};
  const auto is_index = [](const PathStep& step) { return step.field.empty(); };
  if (change.kind == ChangeKind::kRedirect) {
    // An index goes through an element, or through any field of a list or a map.
    if (std::any_of(path.steps.begin(), path.steps.end(), is_index)) return facts;
    facts.may_be_element = false;
    facts.type = hotspot::Type::kReference;
    for (const PathStep& step : path.steps) facts.field_names.emplace_back(step.field);
    return facts;
  }

  if (const auto stored = ValueSummary::decode(change.after, change.collections)) {
    facts.type = stored->value.type;
    facts.value = stored->value.bits;
  }
  facts.field_offset = static_cast<uint32_t>(change.slot - change.owner);
  const PathStep& last = path.steps.back();
  facts.may_be_element = is_index(last);
  if (!is_index(last)) {
    facts.field_names = {last.field};
    return facts;
  }
  facts.field_names = {"value", "val"};  // Of a map's node.
  facts.element = static_cast<uint32_t>(last.index.number) + change.element;
  return facts;
}

}  // namespace

bool prove_line(LoggedWrite& write, const WatchLog& log, const format::WatchedChange& change, const State& state) {
  if (!write.jit_account) return false;
  StoreFacts facts = facts_of(change, log.watches()[change.watch].target.path);
  const FieldInfo* const described = field_stored_by(write.jit_account->described.front(), state);
  facts.may_be_volatile = described == nullptr || described->is_volatile();
  return prove_line(write, facts);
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
  LoggedWrite write = log_.site_of(last->second);
  prove_line(write, log_, last->second, state_);
  return Attribution{Certainty::kExact, std::move(write)};
}

}  // namespace heapreel::analysis
