#include "analysis/history/trace_entries.h"

#include "analysis/history/state_entries.h"
#include "analysis/writes/traced_write.h"

namespace heapreel::analysis {

using hotspot::Value;

ValueSummary summary_in_states(const State* before, const State& now, const Relocations& moves, Value value,
                               uint32_t collections) {
  if (!value.is_reference() || !value.address()) return {value, collections};
  if (const Whereabouts later = moves.forward(value.address(), collections); later.known()) {
    if (ValueSummary found = ValueSummary::of(now, Value::of(later.address)); !found.type.empty()) return found;
  }
  if (const Whereabouts earlier = moves.backward(value.address(), collections); before != nullptr && earlier.known()) {
    if (ValueSummary found = ValueSummary::of(*before, Value::of(earlier.address)); !found.type.empty()) return found;
  }
  return {.value = value, .collections = collections, .type = "java.lang.Object"};
}

void TraceEntries::start(const State* before, const State& now, StoreFilter filter) {
  before_ = before;
  now_ = &now;
  epoch_ = &now.timeline()->recording().entry(now.epoch());
  has_stores_left_ = epoch_->has(format::Stream::kTraceNames);
  moves_ = has_stores_left_ ? now.timeline()->relocations(now.epoch()) : nullptr;
  waiting_ = nullptr;
  has_had_store_ = false;
  last_referents_.clear();
  entries_.clear();
  accounted_.clear();
  mismatches_.clear();
  replay_.start(before, now, std::move(filter));
}

const TraceEntries::Item* TraceEntries::next() {
  if (const StoreReplay::Step* step = std::exchange(waiting_, nullptr)) return store(*step);
  if (has_stores_left_) {
    while (const StoreReplay::Step* step = replay_.next()) {
      has_had_store_ = true;
      if (step->follows_unseen_change) return unseen_change(*step);
      if (!is_wanted_ || step->store->value.is_reference() || is_wanted_(step->store->value)) return store(*step);
    }
    has_stores_left_ = false;
    compare_with_state();
  }
  if (mismatches_.empty()) return nullptr;
  const Mismatch mismatch = mismatches_.front();
  mismatches_.pop_front();
  return state_change(mismatch);
}

ValueSummary TraceEntries::summary_of(Value value, uint32_t collections) const {
  return summary_in_states(before_, *now_, *moves_, value, collections);
}

ValueSummary TraceEntries::last_value_of(const TracedSlot& slot, uint32_t collections) const {
  const auto known = last_referents_.find(slot.number);
  return known != last_referents_.end() ? known->second : summary_of({slot.type, slot.bits}, collections);
}

ValueView TraceEntries::view_of_summary(ValueSummary summary) const {
  if (summary.value.is_reference() && summary.value.address()) {
    const Whereabouts later = moves_->forward(summary.value.address(), summary.collections);
    if (later.known()) summary.value = Value::of(later.address);
  }
  return summary.view();
}

const TraceEntries::Item* TraceEntries::give(HistoryEntry& entry, const TracedStore* store, const TracedSlot& slot,
                                             ValueSummary value) {
  value.find_contents(before_, *now_);
  entry.value = view_of_summary(value);
  if (store != nullptr) {
    const Whereabouts later = moves_->forward(store->owner, store->collections);
    entry.owner = later.known() ? later.address : store->owner;
    entry.time_ns = store->time_ns;
    entry.source = HistoryEntry::Source::kTrace;
    entry.at_safepoint = true;
  }
  value_ = std::move(value);
  if (value_.value.is_reference()) last_referents_[slot.number] = value_;
  item_ = {&entry, &value_, store, slot.number, slot.offset};
  return &item_;
}

const TraceEntries::Item* TraceEntries::unseen_change(const StoreReplay::Step& step) {
  const bool is_new = step.slot.is_new;
  unexplained_ =
      entry_at(*now_, is_new ? HistoryEntry::Event::kFirstSeen : HistoryEntry::Event::kChanged, Evidence::kExact);
  unexplained_.attribution.reason = reason_for_untraced_change(*epoch_);
  if (!is_new) unexplained_.old_value = view_of_summary(last_value_of(step.slot, step.store->collections));
  unexplained_.logged = {step.instant.in_phase(Instant::Phase::kFound)};
  waiting_ = &step;
  return give(unexplained_, step.store, step.slot, summary_of(step.store->old, step.store->collections));
}

const TraceEntries::Item* TraceEntries::store(const StoreReplay::Step& step) {
  constexpr size_t kMostEntries = 4096;
  const TracedStore& store = *step.store;
  if (entries_.size() == kMostEntries) entries_.clear();
  const auto [known, is_new] = entries_.try_emplace({store.site, store.stack});
  HistoryEntry& entry = known->second;
  if (is_new) {
    entry = entry_at(*now_, HistoryEntry::Event::kChanged, Evidence::kExact);
    entry.attribution = {Certainty::kExact, write_of(store, **step.names, now_->epoch(), now_->object_layout())};
  }
  if (auto& writer = entry.attribution.writer) {
    writer->time_ns = store.time_ns;
    writer->thread = store.thread;
    writer->thread_id = store.thread_id;
  }
  const bool is_first = step.slot.is_new && !step.follows_unseen_change;
  entry.event = is_first ? HistoryEntry::Event::kFirstSeen : HistoryEntry::Event::kChanged;
  entry.order_uncertain = step.order_uncertain;
  // In a race, the probe may have read a value that another thread then replaced.
  const bool is_same = store.old == store.value && !is_first && !step.order_uncertain;
  entry.logged = {step.instant, store.owner, store.offset, store.value, store.old, is_same};
  const bool follows_last = step.follows_unseen_change || (step.slot.is_known && step.slot.bits == store.old.bits);
  entry.old_value =
      view_of_summary(follows_last && store.old.is_reference() ? last_value_of(step.slot, store.collections)
                                                               : summary_of(store.old, store.collections));
  return give(entry, &store, step.slot, ValueSummary::of(store.noted_value(), store.collections));
}

void TraceEntries::compare_with_state() {
  using Outcome = StoreReplay::Outcome;
  replay_.finish([&](const StoreReplay::Ending& ending) {
    const Address slot = ending.owner.address + ending.slot.offset;
    accounted_.push_back(slot);
    if (ending.outcome == Outcome::kExplained) return;
    if (ending.outcome == Outcome::kCannotTell) {
      const Value held = now_->objects().read({slot, ending.slot.type}).value_or(Value{});
      if (last_value_of(ending.slot, epoch_->collections).resembles(ValueSummary::of(*now_, held))) return;
    }
    mismatches_.push_back({ending.owner.address, ending.slot,
                           ending.outcome == Outcome::kRaced ? kRacedReason : reason_for_untraced_change(*epoch_)});
  });
  std::ranges::sort(accounted_);
}

const TraceEntries::Item* TraceEntries::state_change(const Mismatch& mismatch) {
  unexplained_ = entry_at(*now_, HistoryEntry::Event::kChanged, Evidence::kExact);
  unexplained_.owner = mismatch.owner;
  unexplained_.attribution.reason = mismatch.reason;
  unexplained_.order_uncertain = mismatch.reason == kRacedReason;
  unexplained_.old_value = view_of_summary(last_value_of(mismatch.slot, epoch_->collections));
  const auto held = now_->objects().read({mismatch.owner + mismatch.slot.offset, mismatch.slot.type});
  return give(unexplained_, nullptr, mismatch.slot, ValueSummary::of(*now_, held.value_or(Value{})));
}

}  // namespace heapreel::analysis
