#include "analysis/history/traced_instances.h"

namespace heapreel::analysis {

void TracedInstances::start() {
  const InstanceField& field = tracker_.field();
  const State& now = tracker_.now();
  // A subclass or a superclass may have another field of that name.
  std::set<std::string> declarers = {field.class_name};
  if (now.timeline()->recording().entry(now.epoch()).has(format::Stream::kTraceNames)) {
    for (const State* state : {tracker_.before(), &now}) {
      if (state == nullptr) continue;
      for (const auto* type : state->classes().named(field.class_name)) {
        if (const hotspot::FieldInfo* meant = field.in(*type->info)) declarers.insert(meant->declarer->name);
      }
    }
  }
  owners_.clear();
  matched_values_.clear();
  entries_.start(tracker_.before(), now,
                 {.kind = [&field, declarers](const TracedSite& site, const TracedClass& owner) {
                   return site.kind == format::StoreKind::kField && site.field == field.name &&
                          declarers.contains(site.field_class) && owner.extends(field.class_name);
                 }});
  first_ = entries_.next();
}

TracedInstances::Owner TracedInstances::find_owner(const TracedStore& store, uint32_t slot_number) const {
  constexpr auto kUnknown = Whereabouts::Kind::kUnknown;
  const State& now = tracker_.now();
  const State* const before = tracker_.before();
  const auto moves = now.timeline()->relocations(now.epoch());
  const Whereabouts later = moves->forward(store.owner, store.collections);
  const Whereabouts earlier = moves->backward(store.owner, store.collections);
  Owner owner;
  auto& [in_before, in_now, serial] = owner.places;
  if (later.known() && now.objects().is_used(later.address)) in_now = later.address;
  if (earlier.known() && before != nullptr && before->objects().is_used(earlier.address)) in_before = earlier.address;
  // Otherwise it is an object that died young.
  if (later.kind == kUnknown && (moves->has_full_collection() || moves->loses_objects())) {
    const Counterpart found = in_before ? tracker_.identity()->forward(in_before) : Counterpart{{}, Evidence::kShape};
    in_now = found.address;
    owner.evidence = found.evidence;
    owner.is_followed = false;
  }
  if (!in_before && !in_now) serial = slot_number;
  return owner;
}

const InstanceStore* TracedInstances::next() {
  const TraceEntries::Item* const item = first_ != nullptr ? std::exchange(first_, nullptr) : entries_.next();
  if (item == nullptr) return nullptr;
  owners_.resize(std::max<size_t>(owners_.size(), item->slot_number));
  std::optional<Owner>& known = owners_[item->slot_number - 1];
  if (!known)
    known =
        item->store != nullptr ? find_owner(*item->store, item->slot_number) : Owner{{.in_now = item->entry->owner}};
  const Owner& owner = *known;
  const auto [in_before, in_now, serial] = owner.places;
  HistoryEntry& entry = *item->entry;
  entry.field = tracker_.field().name;
  entry.evidence = owner.evidence;
  if (in_now) entry.owner = in_now;
  if (in_now && !owner.is_followed) matched_values_.insert_or_assign(in_now, *item->value);
  if (item->store == nullptr) {
    entry.instance = tracker_.instance_at({}, entry.owner);
  } else {
    const bool is_only_before = in_before && !in_now;
    entry.instance = {item->store->owner_class->name, is_only_before ? in_before : in_now,
                      entry.epoch - (is_only_before ? 1 : 0)};
  }
  if (entry.cause() == HistoryEntry::Cause::kUnknown)
    entry.rerun = choose_rerun(tracker_.now(), "", Obstacle::kUnprobed);
  given_ = {&entry, item->value, owner.places};
  return &given_;
}

bool TracedInstances::accounts_for(Address in_now) const {
  const auto slot = tracker_.slot_in(tracker_.now(), in_now);
  if (!slot) return false;
  const auto matched = matched_values_.find(in_now);
  return entries_.accounts_for(slot->address) ||
         (matched != matched_values_.end() && matched->second.is_held_in(tracker_.now(), *slot));
}

}  // namespace heapreel::analysis
