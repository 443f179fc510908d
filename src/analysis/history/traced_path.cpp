#include "analysis/history/traced_path.h"

#include "analysis/writes/traced_write.h"

namespace heapreel::analysis {
namespace {

Address owner_in(const Sighting& sighting) {
  const auto& owner = sighting.slots.owner();
  return owner ? owner->address : Address();
}

}  // namespace

void TracedPath::start() {
  const State& now = *tracker_.now.state;
  successor_.reset();
  cover_.reset();
  ends_in_later_owner_.clear();
  matched_values_.clear();
  const bool is_traced = now.timeline()->recording().entry(now.epoch()).has(format::Stream::kTraceNames);
  moves_ = is_traced ? now.timeline()->relocations(now.epoch()) : nullptr;
  entries_.start(
      tracker_.before.state.get(), now,
      {.owners = entries_.replay().follow(now.epoch(), {owner_in(tracker_.before)}, {owner_in(tracker_.now)}),
       .store = [this](const TracedStore& store) { return key_of(store).has_value(); }});
}

bool TracedPath::is_to_later_owner(const TracedStore& store) const {
  const Address later = owner_in(tracker_.now);
  return later && moves_->forward(store.owner, store.collections).address == later;
}

std::optional<uint64_t> TracedPath::key_of(const TracedStore& store) const {
  return (is_to_later_owner(store) ? tracker_.now : tracker_.before).slots.key_at(store.offset);
}

const Counterpart& TracedPath::successor() const {
  const Address earlier = owner_in(tracker_.before);
  if (!successor_) successor_ = earlier ? tracker_.identity().forward(earlier) : Counterpart{};
  return *successor_;
}

bool TracedPath::has_one_owner() const {
  return owner_in(tracker_.now) && successor().address == owner_in(tracker_.now);
}

const TracedPath::Item* TracedPath::next() {
  while (const TraceEntries::Item* const found = entries_.next()) {
    HistoryEntry& entry = *found->entry;
    const Address later = owner_in(tracker_.now);
    const bool is_later = found->store != nullptr ? is_to_later_owner(*found->store) : entry.owner == later;
    if (found->store == nullptr && !is_later) continue;
    const Sighting& sighting = is_later ? tracker_.now : tracker_.before;
    const std::optional<uint64_t> key = sighting.slots.key_at(found->offset);
    if (!key) continue;

    entry.link_uncertain = !has_one_owner() && sighting.destination->links.size() > 1;
    entry.evidence = std::max(sighting.start.evidence, has_one_owner() ? successor().evidence : Evidence::kExact);
    entry.field =
        sighting.slots.are_fields() && found->store != nullptr ? slot_name(*found->store) : tracker_.slot_label(*key);
    entry.rerun = {};
    ends_in_later_owner_[*key] = is_later;
    if (!is_later && has_one_owner()) matched_values_.insert_or_assign(*key, *found->value);
    item_ = {&entry, found->value, *key};
    return &item_;
  }
  return nullptr;
}

std::vector<uint64_t> TracedPath::keys_left_behind() const {
  std::vector<uint64_t> keys;
  for (const auto& [key, is_later] : ends_in_later_owner_) {
    const auto slot = tracker_.now.slots.slot(key);
    const auto matched = matched_values_.find(key);
    const bool is_explained =
        slot && (is_later ? entries_.accounts_for(slot->address)
                          : matched != matched_values_.end() && matched->second.is_held_in(*tracker_.now.state, *slot));
    if (!is_explained) keys.push_back(key);
  }
  return keys;
}

bool TracedPath::covers(uint64_t key) const {
  const State& now = *tracker_.now.state;
  const auto& owner = tracker_.now.slots.owner();
  const auto slot = moves_ ? tracker_.now.slots.slot(key) : std::nullopt;
  if (!owner || !slot) return false;
  if (!cover_) cover_.emplace(now.timeline()->recording(), now.epoch());
  return cover_->covers(*owner, *slot);
}

}  // namespace heapreel::analysis
