#include "analysis/writes/first_touch_attributor.h"

#include <algorithm>

#include "analysis/identity/matching.h"
#include "analysis/writes/jit_position_check.h"

namespace heapreel::analysis {
namespace {

using hotspot::Slot;

// The slot's part of `bytes`, which start at `start`.
std::optional<uint64_t> part_of(format::Bytes bytes, Address start, Address slot, size_t size) {
  if (slot < start || slot - start + size > bytes.size()) return std::nullopt;
  uint64_t raw = 0;
  std::memcpy(&raw, bytes.data() + (slot - start), size);
  return raw;
}

}  // namespace

FirstTouchAttributor::FirstTouchAttributor(const State& state)
    : state_(state),
      relocations_(state.timeline()->relocations(state.epoch())),
      log_(state.timeline()->recording()),
      records_(log_.load(state.epoch())) {
  format::for_each<format::Write>(records_, [&](const format::Write& write) {
    writes_by_page_.emplace(write.address.page_floor(), write);
    if (std::find(times_.begin(), times_.end(), write.collections) == times_.end()) times_.push_back(write.collections);
  });
}

std::vector<FirstTouchAttributor::Candidate> FirstTouchAttributor::stores_near(const hotspot::Object& owner,
                                                                               Address slot) {
  // A class that cannot be unloaded is the one thing that is surely known on the far side of a full collection.
  Address at_start;
  const auto* type = state_.objects().mirrored_class(owner);
  if (type != nullptr && relocations_->has_full_collection() && state_.epoch() > state_.timeline()->first_epoch()) {
    if (!previous_) previous_ = std::make_unique<State>(state_.timeline(), state_.epoch() - 1);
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
  const auto stored = part_of(logged.store.value.value_or(""), logged.address, candidate.slot, size);
  const auto old = part_of(write.old_bytes, write.address, candidate.slot, size);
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
  if (has_false_position(logged, &slot)) {
    return "the JIT places the logged store at a bytecode that cannot have made it";
  }
  return "";
}

Attribution FirstTouchAttributor::who_wrote(const hotspot::Object& owner, const Slot& slot) {
  const format::IndexEntry& entry = state_.timeline()->recording().entry(state_.epoch());
  if (entry.has(format::IndexEntry::kAfterGap))
    return {.reason = "it may have changed while the recording was stopped"};
  const std::vector<Candidate> candidates = stores_near(owner, slot.address);
  for (const Candidate& candidate : candidates) {
    if (!frames_) frames_.emplace(records_);
    LoggedWrite logged = log_.decode(state_.epoch(), *candidate.write, *frames_);
    if (!logged.range().overlaps({candidate.slot, candidate.slot + state_.objects().size_of(slot.type)})) continue;
    // Only the latest logged store can be the writer.
    std::string reason = objection(candidate, logged, slot);
    if (reason.empty()) return {.certainty = Certainty::kFirstTouch, .writer = std::move(logged)};
    return {.lead = std::move(logged), .reason = std::move(reason)};
  }
  return {.reason = !candidates.empty()                   ? "another store to its page came first"
                    : relocations_->has_full_collection() ? "a full collection hides where the object was"
                    : entry.has(format::IndexEntry::kCoarsened)
                        ? "the epoch was coarsened"
                        : "no store to its page was logged, as with a new object"};
}

}  // namespace heapreel::analysis
