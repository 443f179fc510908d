#include "preload/epochs/collection_tracker.h"

#include <algorithm>

#include "base/covering.h"
#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

using format::CollectionKind;
using format::Space;
using format::SpaceKind;
using format::Tracking;
using hotspot::ObjectModel;

// For the regions that may yet be freed unannounced, before the next pause.
constexpr size_t kRoomForFrees = 1 << 20;

uint64_t total_size(std::span<const Space> spaces) {
  uint64_t size = 0;
  for (const Space& space : spaces) size += space.range.size();
  return size;
}

}  // namespace

bool CollectionTracker::survives_in_place(const Space& space, Spaces after) const {
  const Space* const same = covering(after, space.range.begin);
  if (same == nullptr || same->kind != space.kind || same->range.begin != space.range.begin) return false;
  if (space.kind != SpaceKind::kHumongous) return same->range.end >= space.range.end;
  // The allocation that caused the pause often takes a dead one's place, and has no header yet.
  return same->range == space.range && objects_.klass_of(space.range.begin);
}

void CollectionTracker::vacate(AddressRange range, Tracking tracking) {
  if (!range.empty()) collections_.put(format::Vacated{collection_.number, range, tracking});
}

void CollectionTracker::note_unannounced_frees(Spaces now) {
  // What G1's cleanup frees was dead by the last pause already.
  if (!vm_.heap.frees_unannounced()) return;
  for (const Space& space : last_seen_) {
    if (space.young() || (space.kind == SpaceKind::kHumongous && !objects_.klass_of(space.range.begin))) continue;
    if (!survives_in_place(space, now)) vacate(space.range, Tracking::kExact);
  }
  last_seen_.assign(now.begin(), now.end());
}

void CollectionTracker::note_state(Spaces spaces) {
  note_unannounced_frees(spaces);
  known_.assign(spaces.begin(), spaces.end());
}

void CollectionTracker::begin_pause(Spaces before, uint64_t time_ns) {
  note_unannounced_frees(before);
  collection_ = {.number = collection_.number + 1, .start_ns = time_ns, .used_before = total_size(before)};
  collections_before_ = vm_.heap.collections();
  full_collections_before_ = vm_.heap.full_collections();
}

void CollectionTracker::follow_sample(std::vector<Address> addresses) {
  sample_ = std::move(addresses);
  std::ranges::reverse(sample_);
  sampled_survivors_ = 0;
}

CollectionKind CollectionTracker::classify(Spaces before, Spaces after) const {
  if (vm_.heap.full_collections() != full_collections_before_) return CollectionKind::kFull;
  if (vm_.heap.collections() == collections_before_) return CollectionKind::kOther;
  // From JDK 20, G1 counts its remark and cleanup pauses as collections.
  const bool evacuated =
      vm_.heap.collector() != format::Collector::kG1 ||
      std::any_of(before.begin(), before.end(),
                  [&](const Space& space) { return space.young() && !survives_in_place(space, after); }) ||
      std::any_of(after.begin(), after.end(), [&](const Space& space) {
        return space.kind == SpaceKind::kOld && !covering(before, space.range.end - 1);
      });
  return evacuated ? CollectionKind::kYoung : CollectionKind::kOther;
}

bool CollectionTracker::flush_moves() {
  const format::Bytes runs = move_encoder_.take();
  return runs.empty() || moves_.put(format::Moves{collection_.number, runs});
}

bool CollectionTracker::add_move(format::Move move) {
  if (!move_encoder_.has_room() && !flush_moves()) return false;
  move_encoder_.add(move);
  return true;
}

inline hotspot::Shape CollectionTracker::shape_of(Address klass) {
  auto& [cached, shape] = shapes_[(klass.value >> 3 ^ klass.value >> 11) % shapes_.size()];
  if (cached != klass) shape = objects_.shape_of(cached = klass);
  return shape;
}

// An object that was not forwarded "moves" to where it is. Nothing if there is no object.
inline std::optional<format::Move> CollectionTracker::whereabouts(Address object) {
  const auto mark = vm_.structs.memory().load_or_zero<uint64_t>(object);
  const Address copy = ObjectModel::is_forwarded(mark) ? ObjectModel::forwardee(mark) : object;
  if (!vm_.heap.reserved().contains(copy)) return std::nullopt;

  // Only the copy is whole: the collector reuses an old array's length, and a compact header holds the class.
  const Address klass = objects_.klass_of(model_.has_compact_headers() ? copy : object);
  const uint64_t size = model_.measure(vm_.structs.memory(), copy, shape_of(klass)).size;
  return size == 0 ? std::nullopt : std::optional(format::Move{{object, object + size}, copy});
}

// 0 if it takes whereabouts() to tell.
inline uint64_t CollectionTracker::plain_size(const char* object, bool forwarded) {
  if (forwarded && model_.has_compact_headers()) return 0;
  const hotspot::Shape shape = shape_of(model_.klass_at(object));
  return forwarded && shape.is_reference_array() ? 0 : model_.size_at(object, shape);
}

bool CollectionTracker::read_forwarding_pointers(AddressRange range) {
  constexpr uint64_t kPrefetchDistance = 2048;
  // The collector may have uncommitted the range, so each page is tried with a guarded read first.
  Address readable_end;
  for (Address object = range.begin; object < range.end;) {
    const Address header_end = object + ObjectModel::kLargestHeader;
    if (header_end > readable_end && vm_.structs.memory().load<uint64_t>(object) &&
        vm_.structs.memory().load<char>(header_end - 1)) {
      readable_end = header_end.page_ceiling();
    }
    format::Move move{{object, object}, object};
    if (header_end <= readable_end) {
      const auto* const bytes = static_cast<const char*>(memory::as_pointer(object));
      __builtin_prefetch(memory::as_pointer(object + kPrefetchDistance));
      const auto mark = format::item_at<uint64_t>({bytes, kWordSize}, 0);
      const bool forwarded = ObjectModel::is_forwarded(mark);
      if (forwarded) move.to = ObjectModel::forwardee(mark);
      move.from.end += plain_size(bytes, forwarded);
    }
    if (move.from.empty()) move = whereabouts(object).value_or(move);
    if (move.from.empty() || move.from.end > range.end) return false;
    if (move.to != object && !(vm_.heap.reserved().contains(move.to) && add_move(move))) return false;
    for (; !sample_.empty() && sample_.back() < move.from.end; sample_.pop_back())
      sampled_survivors_ += sample_.back() >= object && move.to != object ? 1 : 0;
    object = move.from.end;
  }
  return true;
}

// Without their moves, a store of a new object could not be told from one that was overwritten.
void CollectionTracker::follow_stored_newborns(format::Bytes writes, std::span<const Address> named, Spaces after) {
  std::vector<Address> held;
  format::for_each<format::Write>(writes, [&](const format::Write& write) {
    for (const uint64_t word : format::item_at<format::Registers>(write.registers, 0)) {
      for (const Address object : {Address(word), model_.decompress(word)}) {
        if (object.value % kWordSize == 0 && covering(newborn_, object) != nullptr) held.push_back(object);
      }
    }
  });
  // Traced stores name millions, nearly all of them dead by now.
  for (const Space& space : newborn_) {
    for (auto object = std::ranges::lower_bound(named, space.range.begin);
         object != named.end() && *object < space.range.end; ++object) {
      if (ObjectModel::is_forwarded(memory::LiveMemory::word_at(*object))) held.push_back(*object);
    }
  }
  std::sort(held.begin(), held.end());
  Address next;
  for (const Address object : held) {
    // A register may hold anything, so both ends must look like the same object.
    const auto move = object < next ? std::nullopt : whereabouts(object);
    if (!move || move->to == object || covering(after, move->to) == nullptr) continue;
    if (!model_.has_compact_headers() && objects_.klass_of(move->to) != objects_.klass_of(object)) continue;
    add_move(*move);
    if (!named.empty()) newborn_moves_.push_back(*move);
    next = move->from.end;
  }
  flush_moves();
}

void CollectionTracker::follow_through_full_collection(const NamedObjects& named) {
  named.for_each_held([&](Address from, Address to) {
    const uint64_t size = model_.measure(vm_.structs.memory(), to, shape_of(objects_.klass_of(to))).size;
    if (size != 0) add_move({{from, from + size}, to});
  });
  flush_moves();
}

void CollectionTracker::track(const Space& space, Spaces after, CollectionKind kind) {
  const bool evacuating = kind == CollectionKind::kYoung;
  // No check at start-up can show how a collection is counted, or what it leaves behind.
  if (!vm_.structs.release().is_tested) return vacate(space.range, Tracking::kLost);
  if (!(evacuating && space.young()) && survives_in_place(space, after)) return;
  if (!evacuating || space.kind == SpaceKind::kHumongous) return vacate(space.range, Tracking::kExact);

  // Eden may already hold the allocation that caused the pause, which is not yet written. Any other use of the range
  // means that evacuation failed or that the forwarding pointers are gone.
  const Space* const reused = covering(after, space.range.begin);
  if (reused != nullptr && (reused->kind != SpaceKind::kEden || reused->range == space.range)) {
    return vacate(space.range, Tracking::kLost);
  }

  // Walking the objects that were born since would cost as much as eden is large, and no state holds them.
  const Space* const known = covering(known_, space.range.begin);
  const Address known_end = !space.young() ? space.range.end
                            : known != nullptr && known->kind == space.kind
                                ? std::min(known->range.end, space.range.end)
                                : space.range.begin;
  const bool whole = left_out_.for_each_kept({space.range.begin, known_end},
                                             [&](AddressRange kept) { return read_forwarding_pointers(kept); });
  // A walk that went astray may have taken anything for a forwarding pointer.
  if (!whole) move_encoder_.take();
  vacate({space.range.begin, known_end}, whole && flush_moves() ? Tracking::kExact : Tracking::kLost);
  vacate({known_end, space.range.end}, Tracking::kNewborn);
  newborn_.push_back({{known_end, space.range.end}, space.kind});
}

CollectionKind CollectionTracker::end_pause(Spaces before, Spaces after, format::Bytes writes, NamedObjects* named,
                                            uint64_t time_ns) {
  collection_.kind = classify(before, after);
  collection_.end_ns = time_ns;
  collection_.used_after = total_size(after);

  shapes_.fill({});
  newborn_.clear();
  newborn_moves_.clear();
  if (collection_.kind != CollectionKind::kFull) {
    for (const Space& space : before) track(space, after, collection_.kind);
  }
  // Readers take a missing collection for a full one, so it must be missing whenever one of its ranges is.
  if (collections_.room() > kRoomForFrees) collections_.put(collection_);
  if (!newborn_.empty())
    follow_stored_newborns(writes, named != nullptr ? named->before_pause() : std::span<Address>(), after);
  if (named != nullptr) {
    if (collection_.kind == CollectionKind::kFull) follow_through_full_collection(*named);
    named->end_pause(after, newborn_moves_, collection_.kind != CollectionKind::kOther);
  }
  if (collection_.kind != CollectionKind::kOther) known_.assign(after.begin(), after.end());
  last_seen_.assign(after.begin(), after.end());
  return collection_.kind;
}

}  // namespace heapreel::preload
