#include "dap/stop.h"

#include <fmt/format.h>

#include "analysis/history/trace_entries.h"
#include "analysis/objects/names.h"
#include "analysis/writes/traced_write.h"
#include "report/rerun_view.h"
#include "report/text.h"
#include "report/time_units.h"
#include "report/value_text.h"
#include "report/writer_view.h"

namespace heapreel::dap {
namespace {

using analysis::HistoryEntry;
using report::brief_text;
using report::printable;

std::optional<hotspot::Object> object_in(const State& state, Address address, uint32_t collections) {
  analysis::Timeline& timeline = *state.timeline();
  // An epoch's moves can take long to read.
  if (collections != timeline.recording().entry(state.epoch()).collections)
    address = timeline.relocations_for_few(state.epoch())->forward(address, collections).address;
  return address && state.objects().is_used(address) ? state.objects().object_at(address) : std::nullopt;
}

analysis::ValueSummary replaced_by(const analysis::TracedStore& store, const State& state) {
  if (!store.old.is_reference() || !store.old.address()) return {store.old};
  const SharedTimeline& timeline = state.timeline();
  std::optional<State> before;
  if (state.epoch() > timeline->first_epoch()) before.emplace(timeline, state.epoch() - 1);
  return summary_in_states(before ? &*before : nullptr, state, *timeline->relocations_for_few(state.epoch()), store.old,
                           store.collections);
}

void forget_addresses(ValueView& view) {
  view.address = view.slot_owner = view.slot_address = {};
  for (ValueView& child : view.children) forget_addresses(child);
}

void name_slot(ShownStore& store, const State& state, const hotspot::Object& owner, uint64_t offset) {
  const auto slot = offset < owner.size ? state.objects().slot_at(owner, owner.address + offset) : std::nullopt;
  if (!slot) return;
  store.owner = owner.address;
  store.slot = slot->address;
  store.name = analysis::slot_name(owner, *slot);
  store.owner_type = analysis::owner_name(owner, *slot);
  store.is_static = analysis::is_static_slot(*slot);
}

std::string target_text(const ShownStore& store) {
  const std::string place = store.owner && !store.is_static ? "@" + to_string(store.owner) : "";
  const bool needs_dot = !store.owner_type.empty() && !store.name.starts_with('[');
  return store.owner_type + place + (needs_dot ? "." : "") + store.name;
}

std::string change_text(const std::string& subject, const std::optional<ValueView>& value,
                        const std::optional<ValueView>& old) {
  return printable(subject) + (value ? " = " + brief_text(*value) : " is gone") +
         (old ? " (was " + brief_text(*old) + ")" : "");
}

Stop stop_with(std::shared_ptr<const State> state, const Instant& instant, ShownStore store,
               const std::string& subject) {
  const analysis::LoggedWrite& writer = store.writer;
  Stop stop{instant, std::move(state)};
  stop.headline = change_text(subject, store.value, store.old);
  stop.title = change_text(store.name, store.value, store.old);
  stop.notes.push_back(fmt::format("stored by \"{}\" at {:.6f}s{}", printable(writer.thread),
                                   report::in_seconds(writer.time_ns),
                                   writer.frames.empty() ? "" : ", in " + report::describe_in_line(writer.frames[0])));
  if (writer.line != analysis::LineProof::kProved) stop.notes.emplace_back("the JIT leaves its line in doubt");
  stop.notes.push_back("the stack and the Store scope are of this instant, all else of " +
                       describe_state(stop.state->timeline()->recording(), instant.epoch));
  stop.store = std::move(store);
  return stop;
}

std::optional<ValueView> value_of(const HistoryEntry& entry) {
  return entry.event == HistoryEntry::Event::kGone ? std::nullopt : std::optional(entry.value);
}

ShownStore store_of(const State& state, const HistoryEntry& entry, const analysis::LoggedWrite& writer,
                    const std::string& subject) {
  ShownStore store{.writer = writer, .name = subject, .value = value_of(entry), .old = entry.old_value};
  if (!entry.logged) {
    // A first touch has the state's own addresses, but for what it replaced.
    if (const auto owner = state.objects().object_at(entry.owner)) {
      store.owner = owner->address;
      store.is_static = state.objects().mirrored_class(*owner) != nullptr;
    }
    if (store.old) forget_addresses(*store.old);
    if (entry.value.is_mutable && entry.value.address != entry.owner)
      store.value = {.kind = ValueView::Kind::kUnopened, .type = entry.value.type, .address = entry.value.address};
    return store;
  }
  const HistoryEntry::Logged& logged = *entry.logged;
  const uint32_t collections = logged.instant.collections;
  if (store.value) store.value = view_in(state, {*store.value, logged.value, collections});
  if (store.old) store.old = view_in(state, {*store.old, logged.old, collections});
  if (entry.source == HistoryEntry::Source::kLinkStore) return store;
  if (const auto owner = object_in(state, logged.owner, collections)) name_slot(store, state, *owner, logged.offset);
  return store;
}

std::vector<std::string> notes_without_writer(const HistoryEntry& entry) {
  const analysis::Attribution& found = entry.attribution;
  std::vector<std::string> notes = {
      fmt::format("writer unknown{}{}", found.reason.empty() ? "" : ": ", printable(found.reason)),
      entry.logged ? fmt::format("it was so by {:.6f}s, and may have changed again before this state",
                                 report::in_seconds(entry.time_ns))
                   : "this is the first state that shows it",
      "the stacks are those of the state, and not the writer's"};
  if (found.lead && !found.lead->frames.empty()) {
    notes.push_back(fmt::format("{} by \"{}\" in {}", report::lead_note(found), printable(found.lead->thread),
                                report::describe_in_line(found.lead->frames[0])));
  }
  if (!entry.rerun.options.empty())
    notes.push_back("to catch it, record with " + printable(report::choices_text(entry.rerun)));
  return notes;
}

}  // namespace

std::string describe_state(const format::Recording& recording, uint64_t epoch) {
  const format::IndexEntry& entry = recording.entry(epoch);
  const std::vector<std::string> marks = recording.marks(epoch);
  return printable(fmt::format("state {} at {:.3f}s ({})", epoch, report::in_seconds(entry.time_ns),
                               marks.empty() ? name_of(entry.cause) : fmt::format("mark {}", fmt::join(marks, ", "))));
}

ValueView view_in(const State& state, const analysis::LoggedValue& logged) {
  ValueView view = logged.view;
  if (!logged.value.is_reference() || !logged.value.address() || view.kind == ValueView::Kind::kBroken) return view;
  const auto object = object_in(state, logged.value.address(), logged.collections);
  forget_addresses(view);
  if (!object || object->type->name != view.type) return view;
  view.address = object->address;
  if (view.kind != ValueView::Kind::kUnopened && view.kind != ValueView::Kind::kHolder) return view;
  // No log has what a BigDecimal or the like stands for, but that never changes.
  const ValueView lasting = brief_view(state, hotspot::Value::of(object->address));
  const bool is_fixed =
      !lasting.is_mutable && (lasting.kind == ValueView::Kind::kName || lasting.kind == ValueView::Kind::kString);
  return is_fixed ? lasting : view;
}

Stop stop_at_state(const SharedTimeline& timeline, uint64_t epoch) {
  Stop stop{Instant::of_state(epoch), std::make_shared<State>(timeline, epoch)};
  stop.headline = describe_state(timeline->recording(), epoch);
  const format::IndexEntry& entry = timeline->recording().entry(epoch);
  if (entry.has(format::IndexEntry::kAfterGap)) stop.notes.emplace_back("the recording was stopped before this state");
  if (entry.has(format::IndexEntry::kOutsideSafepoint))
    stop.notes.emplace_back("it was cut as the JVM died, while other threads ran");
  return stop;
}

Stop stop_at_store(const std::shared_ptr<const State>& current, const analysis::EpochTrace& trace,
                   const analysis::TracedStore& store) {
  const SharedTimeline& timeline = current->timeline();
  const uint64_t epoch = trace.epoch();
  const auto state = current->epoch() == epoch ? current : std::make_shared<const State>(timeline, epoch);
  const bool is_static = store.site->kind == format::StoreKind::kStatic;
  ShownStore shown{.writer = analysis::write_of(store, *trace.names(), epoch, state->object_layout()),
                   .name = analysis::slot_name(store),
                   .owner_type = is_static ? store.site->field_class : store.owner_class->name,
                   .is_static = is_static};
  const auto owner = object_in(*state, store.owner, store.collections);
  if (owner && owner->type->name == store.owner_class->name) name_slot(shown, *state, *owner, store.offset);

  const auto view = [&](const analysis::ValueSummary& summary, hotspot::Value value) {
    return view_in(*state, {summary.view(), value, store.collections});
  };
  shown.value = view(analysis::ValueSummary::of(store.noted_value(), store.collections), store.value);
  shown.old = view(replaced_by(store, *state), store.old);
  const std::string subject = target_text(shown);
  return stop_with(state, store.instant(epoch), std::move(shown), subject);
}

Stop stop_at_change(const SharedTimeline& timeline, const analysis::FoundChange& change, const std::string& subject) {
  const HistoryEntry& entry = change.entry;
  const analysis::Attribution& found = entry.attribution;
  Stop stop = stop_at_state(timeline, entry.epoch);
  std::string named = subject + (entry.field.starts_with('[') ? " " + entry.field : "");
  if (const auto& instance = entry.instance) {
    const bool is_in_state = instance->address && instance->epoch == entry.epoch;
    named = instance->class_name + (is_in_state ? "@" + to_string(instance->address) : "") + "." + entry.field;
  }

  if (found.writer) {
    ShownStore store = store_of(*stop.state, entry, *found.writer, named);
    if (store.slot) named = target_text(store);
    stop = stop_with(stop.state, change.instant, std::move(store), named);
    if (found.certainty == analysis::Certainty::kFirstTouch) stop.notes.emplace_back(report::kFirstTouchNote);
    if (entry.cause() == HistoryEntry::Cause::kRedirected)
      stop.notes.emplace_back("the store changed a link on the way to the value");
  } else {
    stop.instant = change.instant;
    stop.headline = fmt::format("{}, {}writer unknown; {}", change_text(named, value_of(entry), entry.old_value),
                                entry.event == HistoryEntry::Event::kFirstSeen ? "first seen, " : "", stop.headline);
    std::ranges::move(notes_without_writer(entry), std::back_inserter(stop.notes));
  }
  if (change.is_undecided) {
    stop.title = "perhaps: " + (stop.title.empty() ? stop.headline : stop.title);
    stop.notes.emplace_back("too little is known of this value to tell whether it meets the condition");
  }
  if (entry.order_uncertain) stop.notes.emplace_back("another thread's store was too close to tell which came first");
  if (entry.link_uncertain) stop.notes.emplace_back("the path led to this object in only one of the epoch's states");
  const std::string doubt = "the object was matched across a collection, and may be a look-alike";
  if (entry.evidence == analysis::Evidence::kShape && found.reason != doubt) stop.notes.push_back(doubt);
  return stop;
}

}  // namespace heapreel::dap
