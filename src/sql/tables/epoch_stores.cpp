#include "sql/tables/epoch_stores.h"

#include <utility>

#include "analysis/history/watch_attributor.h"

namespace heapreel::sql {

using analysis::LoggedWrite;
using analysis::ValueSummary;

EpochStores::EpochStores(Heap& heap, analysis::WriteTargets& targets, uint64_t epoch)
    : heap_(heap),
      timeline_(*heap.anchor().timeline()),
      targets_(targets),
      epoch_(epoch),
      watches_(timeline_.recording()) {
  const format::Recording& recording = timeline_.recording();
  analysis::WriteLog(recording).for_each(
      epoch, [](const format::Write&) { return true; },
      [&](LoggedWrite touch) {
        if (!touch.store.stored) return;
        touches_by_slot_.emplace(touch.address, touches_.size());
        touches_.push_back(std::move(touch));
      });
  is_given_.resize(touches_.size());
  if (!watches_.watches().empty()) {
    watches_.load(epoch);
    cursor_.emplace(watches_);
  }
  if (recording.entry(epoch).lost_stores > 0) heap.warn("the trace's log was full, so `stores` lacks some");
  if (!recording.entry(epoch).has(format::Stream::kTraceStores)) return;
  merge_.emplace(trace_.emplace(recording, epoch), filter_);
  watches_.for_each_change([&](const format::WatchedChange& change, size_t) {
    if (change.kind == format::ChangeKind::kStore) also_traced_[key_of(change)];
    return true;
  });
}

bool EpochStores::next() {
  write_.reset();
  is_identified_ = false;
  if (source_ == Source::kTrace && !next_traced()) source_ = Source::kWatch;
  if (source_ == Source::kWatch && !next_watched()) source_ = Source::kFirstTouch;
  return source_ != Source::kFirstTouch || next_touch();
}

void EpochStores::note_logged(Address slot, uint32_t collections, uint32_t thread_id, hotspot::Value value) {
  const auto [first, last] = touches_by_slot_.equal_range(slot);
  for (auto each = first; each != last; ++each) {
    const LoggedWrite& touch = touches_[each->second];
    if (touch.collections != collections || touch.thread_id != thread_id) continue;
    const auto bits = value.is_reference() ? std::nullopt : touch.stored_at(slot, size_of(value.type, false));
    if (bits && *bits != value.bits) continue;
    is_given_[each->second] = true;
    touches_by_slot_.erase(each);
    return;
  }
}

bool EpochStores::next_traced() {
  traced_ = merge_ ? merge_->next() : nullptr;
  if (traced_ == nullptr) return false;
  const Address slot = traced_->owner + traced_->offset;
  note_logged(slot, traced_->collections, traced_->thread_id, traced_->value);
  // A probe's old value is stale where threads race, so it is no part of the key.
  const auto watched = also_traced_.find({slot, traced_->collections, traced_->thread_id, traced_->value.bits});
  if (watched != also_traced_.end()) ++watched->second;
  return true;
}

LoggedWrite& EpochStores::watched_site(const format::WatchedChange& change) {
  const auto [site, is_new] = sites_.try_emplace(change.site);
  if (is_new) site->second = watches_.site_of(change);
  return site->second;
}

EpochStores::Key EpochStores::key_of(const format::WatchedChange& change) {
  const ValueSummary stored = ValueSummary::decode(change.after, change.collections).value_or(ValueSummary());
  return {change.slot, change.collections, watched_site(change).thread_id, stored.value.bits};
}

bool EpochStores::next_watched() {
  while ((watched_ = cursor_ ? cursor_->next() : nullptr) != nullptr) {
    if (watched_->kind != format::ChangeKind::kStore) continue;
    // Two watches on one slot log the same store, one after the other.
    const auto previous = std::exchange(last_watched_, {watched_->slot, watched_->time_ns, watched_->watch});
    if (previous.slot == watched_->slot && previous.time_ns == watched_->time_ns && previous.watch != watched_->watch)
      continue;
    const auto traced = also_traced_.empty() ? also_traced_.end() : also_traced_.find(key_of(*watched_));
    if (traced != also_traced_.end() && traced->second > 0) {
      --traced->second;
      continue;
    }
    LoggedWrite& write = write_.emplace(watched_site(*watched_));
    write.time_ns = watched_->time_ns;
    write.address = watched_->slot;
    write.collections = watched_->collections;
    if (!touches_by_slot_.contains(write.address)) return true;
    note_logged(write.address, write.collections, write.thread_id, value().value_or(ValueSummary()).value);
    return true;
  }
  return false;
}

bool EpochStores::next_touch() {
  while (touches_passed_ < touches_.size() && is_given_[touches_passed_]) ++touches_passed_;
  if (touches_passed_ == touches_.size()) return false;
  write_ = std::move(touches_[touches_passed_++]);
  return true;
}

uint64_t EpochStores::time_ns() const {
  return write_ ? write_->time_ns : traced_->time_ns;
}

std::string_view EpochStores::thread() const {
  return write_ ? write_->thread : traced_->thread;
}

const LoggedWrite& EpochStores::write() {
  if (!write_) return write_.emplace(write_of(*traced_, *trace_->names(), epoch_, heap_.anchor().object_layout()));
  if (source_ == Source::kTrace || std::exchange(is_identified_, true)) return *write_;
  if (source_ == Source::kWatch) prove_line(*write_, watches_, *watched_, heap_.open(epoch_)->state());
  targets_.identify(*write_);
  return *write_;
}

const std::optional<analysis::WriteTarget>& EpochStores::target() {
  if (source_ != Source::kTrace) return write().target;
  if (!std::exchange(is_identified_, true)) traced_target_ = target_of(*traced_, timeline_, epoch_);
  return traced_target_;
}

std::string EpochStores::field() {
  if (source_ == Source::kTrace) return slot_name(*traced_);
  if (const auto& hit = target()) return hit->field;
  return source_ == Source::kWatch ? watches_.watches()[watched_->watch].target.path.steps.back().field : "";
}

EpochStores::Place EpochStores::owner() {
  if (const auto& hit = target(); hit && hit->object) return {true, hit->epoch, hit->object};
  if (source_ == Source::kFirstTouch) return {};
  Place place{false, source_ == Source::kTrace ? traced_->collections : watched_->collections,
              source_ == Source::kTrace ? traced_->owner : watched_->owner};
  // Its last known place is the same for all of its stores.
  const auto moves = timeline_.relocations(epoch_);
  for (const uint32_t last = timeline_.recording().entry(epoch_).collections; place.time < last; ++place.time) {
    const analysis::Whereabouts later = moves->forward(place.address, place.time, place.time + 1);
    if (!later.known()) break;
    place.address = later.address;
  }
  return place;
}

ValueSummary EpochStores::with_contents(ValueSummary summary) const {
  if (!summary.lacks_contents()) return summary;
  const auto before = epoch_ > heap_.first_epoch() ? heap_.open(epoch_ - 1) : nullptr;
  summary.find_contents(before ? &before->state() : nullptr, heap_.open(epoch_)->state());
  return summary;
}

// From the bytes that a store began with.
std::optional<ValueSummary> EpochStores::touched_value(format::Bytes bytes) {
  const LoggedWrite& touch = write();
  if (!touch.target) return std::nullopt;
  const auto moves = timeline_.relocations(epoch_);
  const analysis::Whereabouts place = touch.target->epoch == epoch_ ? moves->forward(touch.address, touch.collections)
                                                                    : moves->backward(touch.address, touch.collections);
  const auto open = heap_.open(touch.target->epoch);
  const hotspot::ObjectReader& reader = open->state().objects();
  const auto object = reader.object_at(touch.target->object);
  const auto slot = object ? reader.slot_at(*object, place.address) : std::nullopt;
  if (!slot || slot->address != place.address) return std::nullopt;
  const auto bits = analysis::number_within(bytes, touch.address, touch.address, reader.size_of(slot->type));
  if (!bits) return std::nullopt;
  return summary_of_bits(reader.decode(slot->type, *bits), touch.collections);
}

// A log that has only a referent's address leaves it to the states to say what that was.
std::optional<ValueSummary> EpochStores::summary_of_bits(hotspot::Value value, uint32_t collections) const {
  if (!value.is_reference() || !value.address()) return ValueSummary{value};
  const auto moves = timeline_.relocations(epoch_);
  const auto look = [&](uint64_t epoch, analysis::Whereabouts place) -> std::optional<ValueSummary> {
    const auto open = place.known() ? heap_.open(epoch) : nullptr;
    if (!open || !open->state().objects().is_used(place.address)) return std::nullopt;
    ValueSummary found = ValueSummary::of(open->state(), hotspot::Value::of(place.address));
    found.value = value;
    // A filler has taken a dead object's place.
    const bool is_filler = found.type.starts_with("jdk.internal.vm.Filler");
    return found.type.empty() || is_filler ? std::nullopt : std::optional(std::move(found));
  };
  auto found =
      epoch_ > heap_.first_epoch() ? look(epoch_ - 1, moves->backward(value.address(), collections)) : std::nullopt;
  return found ? found : look(epoch_, moves->forward(value.address(), collections));
}

std::optional<ValueSummary> EpochStores::value() {
  if (source_ == Source::kTrace) return with_contents(ValueSummary::of(traced_->noted_value(), traced_->collections));
  if (source_ == Source::kFirstTouch) return touched_value(write().store.value.value_or(""));
  const auto noted = ValueSummary::decode(watched_->after, watched_->collections);
  return noted ? with_contents(*noted) : noted;
}

std::optional<ValueSummary> EpochStores::old_value() {
  if (source_ == Source::kTrace) return summary_of_bits(traced_->old, traced_->collections);
  if (source_ == Source::kFirstTouch) return touched_value(write().old_bytes);
  const auto noted = ValueSummary::decode(watched_->before, watched_->collections);
  return noted ? with_contents(*noted) : noted;
}

}  // namespace heapreel::sql
