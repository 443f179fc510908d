#include "analysis/writes/first_touch_attributor.h"

#include <algorithm>

#include "analysis/identity/matching.h"
#include "analysis/objects/names.h"
#include "base/covering.h"

namespace heapreel::analysis {

namespace {

using hotspot::Slot;

constexpr const char* kNotFirst = "another store to its page came first";

}  // namespace

FirstTouchAttributor::FirstTouchAttributor(const State& state, FleetingSites& fleeting)
    : state_(state),
      fleeting_(fleeting),
      relocations_(state.timeline()->relocations(state.epoch())),
      log_(state.timeline()->recording()),
      records_(log_.load(state.epoch())) {
  format::for_each<format::Write>(records_, [&](const format::Write& write) {
    writes_by_page_.emplace(write.address.page_floor(), write);
    if (std::find(times_.begin(), times_.end(), write.collections) == times_.end()) times_.push_back(write.collections);
  });
}

const State* FirstTouchAttributor::previous_state() {
  if (!previous_ && state_.epoch() > state_.timeline()->first_epoch())
    previous_ = std::make_unique<State>(state_.timeline(), state_.epoch() - 1);
  return previous_.get();
}

bool FirstTouchAttributor::may_be_new(const hotspot::Object& owner) {
  const Whereabouts place = relocations_->backward(owner.address);
  const State* const previous = place.known() ? previous_state() : nullptr;
  return previous == nullptr || covering(previous->heap_layout().spaces, place.address) == nullptr ||
         covering(previous->heap_layout().gaps, place.address) != nullptr;
}

std::vector<FirstTouchAttributor::Candidate> FirstTouchAttributor::stores_near(const hotspot::Object& owner,
                                                                               Address slot) {
  // A class that cannot be unloaded is the one thing that is surely known on the far side of a full collection.
  Address at_start;
  const auto* type = state_.objects().mirrored_class(owner);
  if (type != nullptr && relocations_->has_full_collection() && previous_state() != nullptr) {
    if (const Address mirror = permanent_mirror(state_, *type, *previous_)) at_start = mirror + (slot - owner.address);
  }

  std::vector<Candidate> candidates;
  for (const uint32_t time : times_) {
    Whereabouts place = relocations_->backward(slot, Relocations::kEpochEnd, time);
    if (!place.known() && at_start) place = relocations_->forward(at_start, Relocations::kEpochStart, time);
    if (!place.known()) continue;
    const auto [first, last] = writes_by_page_.equal_range(place.address.page_floor());
    for (auto each = first; each != last; ++each) {
      if (each->second.collections == time) candidates.push_back({&each->second, place.address});
    }
  }
  std::sort(candidates.begin(), candidates.end(),
            [](const Candidate& a, const Candidate& b) { return a.write->time_ns > b.write->time_ns; });
  return candidates;
}

std::string FirstTouchAttributor::objection(const Candidate& candidate, const LoggedWrite& logged,
                                            const Slot& slot) const {
  const hotspot::ObjectReader& reader = state_.objects();
  const format::Write& write = *candidate.write;
  const size_t size = reader.size_of(slot.type);
  if (!logged.store.stored) return "the logged store was a compare-and-set that failed";
  const auto stored = logged.stored_at(candidate.slot, size);
  const auto old = number_within(write.old_bytes, write.address, candidate.slot, size);
  if (!stored || !old) return "the value of the logged store cannot be told";
  if (*stored == *old) return "the logged store did not change the value";

  hotspot::Value value = reader.decode(slot.type, *stored);
  if (value.is_reference() && value.address()) {
    const Whereabouts target = relocations_->forward(value.address(), write.collections);
    if (target.kind == Whereabouts::Kind::kUnknown)
      return "the object that was stored cannot be followed through a collection";
    if (!target.known()) return "the logged store was overwritten";
    value = hotspot::Value::of(target.address);
  }
  if (reader.read(slot) != value) return "the logged store was overwritten";
  if (logged.line == LineProof::kNone && logged.java_frame()->candidates.empty()) {
    return "the JIT places the logged store at a bytecode that cannot have made it";
  }
  return "";
}

Attribution FirstTouchAttributor::judge(const Candidate& candidate, LoggedWrite logged, const hotspot::Object& owner,
                                        const Slot& slot) {
  if (logged.jit_account) {
    StoreFacts facts = StoreFacts::of_slot(slot, logged.stored_at(candidate.slot, state_.objects().size_of(slot.type)));
    facts.may_be_new = may_be_new(owner);
    prove_line(logged, facts);
  }
  std::string reason = objection(candidate, logged, slot);
  if (reason.empty() && fleeting_.is_fleeting(state_, logged, slot)) {
    reason = "the logged store may not be the last, as what its line stores does not always last";
  }
  if (reason.empty()) return {.certainty = Certainty::kFirstTouch, .writer = std::move(logged)};
  return {.lead = std::move(logged), .reason = std::move(reason)};
}

Attribution FirstTouchAttributor::lead_from(LoggedWrite logged, const hotspot::Object& owner, uint64_t offset) {
  const hotspot::ObjectReader& reader = state_.objects();
  const std::optional<Slot> other = reader.slot_at(owner, owner.address + offset);
  StoreFacts facts = other ? StoreFacts::of_slot(*other, logged.stored_at(logged.address, reader.size_of(other->type)))
                           : StoreFacts::of_header();
  facts.may_be_new = may_be_new(owner);
  prove_line(logged, facts);
  const bool locks = offset == 0 && logged.store.atomicity == decoder::Atomicity::kCompareAndSet;
  return {.lead = std::move(logged),
          .reason = kNotFirst,
          .lead_hit = other   ? slot_name(owner, *other)
                      : locks ? "(lock)"
                              : "(header)"};
}

Attribution FirstTouchAttributor::who_wrote(const hotspot::Object& owner, const Slot& slot) {
  const format::IndexEntry& entry = state_.timeline()->recording().entry(state_.epoch());
  if (entry.has(format::IndexEntry::kAfterGap))
    return {.reason = "it may have changed while the recording was stopped"};
  const std::vector<Candidate> candidates = stores_near(owner, slot.address);
  std::optional<Attribution> lead;
  for (const Candidate& candidate : candidates) {
    LoggedWrite logged = log_.decode_store(state_.epoch(), *candidate.write);
    const Address start = candidate.slot - (slot.address - owner.address);
    const bool hits_slot =
        logged.range().overlaps({candidate.slot, candidate.slot + state_.objects().size_of(slot.type)});
    if (!hits_slot && (lead || !AddressRange{start, start + owner.range().size()}.contains(logged.address))) continue;

    if (!code_) code_.emplace(records_);
    logged = log_.decode(state_.epoch(), *candidate.write, *code_);
    // Only the latest logged store can be the writer.
    if (hits_slot) return judge(candidate, std::move(logged), owner, slot);
    const uint64_t offset = logged.address - start;
    lead = lead_from(std::move(logged), owner, offset);
  }
  if (lead) return *lead;
  return {.reason = !candidates.empty()                   ? kNotFirst
                    : relocations_->has_full_collection() ? "a full collection hides where the object was"
                    : entry.has(format::IndexEntry::kCoarsened)
                        ? "the epoch was coarsened"
                        : "no store to its page was logged, as with a new object"};
}

}  // namespace heapreel::analysis
