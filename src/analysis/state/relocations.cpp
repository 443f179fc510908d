#include "analysis/state/relocations.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "analysis/state/large_vector.h"
#include "base/covering.h"

namespace heapreel::analysis {
namespace {

using format::Move;
using format::Tracking;
using format::Vacated;

// A collection can move millions of objects, for which counting is several times as fast as comparing.
void sort_by_digits(std::vector<Move>& moves) {
  constexpr uint64_t kDigits = 1 << 10;
  uint64_t differing = 0;
  for (const Move& move : moves) differing |= move.from.begin.value ^ moves.front().from.begin.value;
  auto sorted = large_vector<Move>(moves.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~((kDigits - 1) << shift);
    std::array<size_t, kDigits> places{};
    for (const Move& move : moves) ++places[(move.from.begin.value >> shift) % kDigits];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const Move& move : moves) sorted[places[(move.from.begin.value >> shift) % kDigits]++] = move;
    moves.swap(sorted);
  }
  release_large(sorted);
}

void sort_by_source(std::vector<Move>& moves) {
  constexpr size_t kFewestForDigits = 4096;
  const auto is_before = [](const Move& a, const Move& b) { return a.from.begin < b.from.begin; };
  if (std::is_sorted(moves.begin(), moves.end(), is_before)) return;
  if (moves.size() >= kFewestForDigits) return sort_by_digits(moves);
  std::sort(moves.begin(), moves.end(), is_before);
}

std::optional<Address> moved(const std::vector<Move>& moves, Address address) {
  const Move* move = covering(moves, address, [](const Move& each) { return each.from; });
  if (move == nullptr) return std::nullopt;
  return move->to + (address - move->from.begin);
}

Move reversed(const Move& move) {
  return {{move.to, move.to + move.from.size()}, move.from.begin};
}

void widen(AddressRange& bounds, AddressRange range) {
  bounds = {std::min(bounds.begin, range.begin), std::max(bounds.end, range.end)};
}

std::optional<Address> moved_in_runs(format::Bytes runs, Address address, bool backwards) {
  std::optional<Address> found;
  format::for_each_move(runs, [&](Move move) {
    if (backwards) move = reversed(move);
    if (move.from.contains(address)) found = move.to + (address - move.from.begin);
  });
  return found;
}

// By collection. A move is three varints.
std::map<uint32_t, size_t> count_moves(format::Bytes records) {
  std::map<uint32_t, size_t> counts;
  format::for_each<format::Moves>(records, [&](const format::Moves& moves) {
    counts[moves.collection] += std::ranges::count_if(moves.runs, [](char byte) { return (byte & 0x80) == 0; }) / 3;
  });
  return counts;
}

// Ranges of one collection can overlap, as when JDK 8 frees a region after the pause that emptied it.
std::vector<Vacated> disjoint(std::vector<Vacated> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](auto& a, auto& b) { return a.range.begin < b.range.begin; });
  std::vector<Vacated> result;
  for (const Vacated& next : ranges) {
    if (result.empty() || result.back().range.end <= next.range.begin) {
      result.push_back(next);
    } else {
      result.back().range.end = std::max(result.back().range.end, next.range.end);
      result.back().tracking = std::max(result.back().tracking, next.tracking);
    }
  }
  return result;
}

}  // namespace

Relocations::Relocations(const format::Recording& recording, uint64_t epoch, Lookups lookups) {
  std::vector<uint32_t> logged;
  format::for_each_record(recording.stream(epoch, format::Stream::kCollections), [&](const format::AnyRecord& record) {
    if (record.is<format::Collection>()) {
      const auto collection = record.as<format::Collection>();
      steps_[collection.number].full = collection.kind == format::CollectionKind::kFull;
      logged.push_back(collection.number);
    } else if (record.is<Vacated>()) {
      const auto vacated = record.as<Vacated>();
      // A range freed before the first pause must still come after kEpochStart.
      Step& step = steps_[std::max(vacated.collection, 1U)];
      step.vacated.push_back(vacated);
      step.loses_objects |= vacated.tracking == Tracking::kLost;
    }
  });
  const std::string move_records = recording.stream(epoch, format::Stream::kMoves);
  if (lookups == Lookups::kMany) {
    for (const auto& [collection, count] : count_moves(move_records)) reserve_large(steps_[collection].moves, count);
  }
  format::for_each<format::Moves>(move_records, [&](const format::Moves& moves) {
    Step& step = steps_[moves.collection];
    if (lookups == Lookups::kMany)
      return format::for_each_move(moves.runs, [&](Move move) { step.moves.push_back(move); });
    constexpr AddressRange kNothing{Address(UINT64_MAX), Address()};
    PackedMoves packed{std::string(moves.runs), kNothing, kNothing};
    format::for_each_move(moves.runs, [&](Move move) {
      widen(packed.sources, move.from);
      widen(packed.destinations, reversed(move).from);
    });
    step.packed_moves.push_back(std::move(packed));
  });
  for (auto& [number, step] : steps_) {
    step.vacated = disjoint(std::move(step.vacated));
    sort_by_source(step.moves);
  }
  // No state comes before the first epoch, so there only the log tells where the count began.
  const uint32_t last = recording.entry(epoch).collections;
  const uint32_t before = epoch > recording.epochs().front().epoch ? recording.entry(epoch - 1).collections
                          : logged.empty()                         ? last
                                                                   : logged.front() - 1;
  find_missing(std::move(logged), before, last);
}

void Relocations::find_missing(std::vector<uint32_t> logged, uint32_t before, uint32_t last) {
  std::sort(logged.begin(), logged.end());
  uint32_t reached = before;
  for (const uint32_t number : logged) {
    // It found no room in its own epoch, and its moves must not be made again in this one.
    if (number <= before) steps_[number] = {.full = true};
    if (number == reached + 1) reached = number;
  }
  if (reached >= last) return;
  // The last one before the log filled up may have lost some of its ranges.
  known_until_ = reached > before ? reached - 1 : before;
  missing_until_ = last;
}

std::optional<Address> Relocations::Step::destination_of(Address source) const {
  for (const PackedMoves& packed : packed_moves) {
    if (source < packed.sources.begin || source >= packed.sources.end) continue;
    if (const auto found = moved_in_runs(packed.runs, source, false)) return found;
  }
  return moved(moves, source);
}

std::optional<Address> Relocations::Step::source_of(Address destination) const {
  for (const PackedMoves& packed : packed_moves) {
    if (destination < packed.destinations.begin || destination >= packed.destinations.end) continue;
    if (const auto found = moved_in_runs(packed.runs, destination, true)) return found;
  }
  if (reversed_moves.empty()) {
    reserve_large(reversed_moves, moves.size());
    for (const Move& move : moves) reversed_moves.push_back(reversed(move));
    sort_by_source(reversed_moves);
  }
  return moved(reversed_moves, destination);
}

bool Relocations::has_full_collection() const {
  return crosses_missing(kEpochStart, kEpochEnd) ||
         std::any_of(steps_.begin(), steps_.end(), [](const auto& step) { return step.second.full; });
}

bool Relocations::loses_objects() const {
  return std::any_of(steps_.begin(), steps_.end(), [](const auto& step) { return step.second.loses_objects; });
}

Whereabouts Relocations::forward(Address address, uint32_t from, uint32_t to) const {
  if (crosses_missing(from, to)) return {Whereabouts::Kind::kUnknown};
  for (auto next = steps_.upper_bound(from); next != steps_.end() && next->first <= to; ++next) {
    const Step& step = next->second;
    if (const auto destination = step.destination_of(address)) {
      address = *destination;
    } else if (step.full) {
      return {Whereabouts::Kind::kUnknown};
    } else if (const Vacated* vacated = covering(step.vacated, address)) {
      return {vacated->tracking == Tracking::kExact ? Whereabouts::Kind::kAbsent : Whereabouts::Kind::kUnknown};
    }
  }
  return {Whereabouts::Kind::kAt, address};
}

Whereabouts Relocations::backward(Address address, uint32_t from, uint32_t to) const {
  if (crosses_missing(to, from)) return {Whereabouts::Kind::kUnknown};
  for (auto next = std::reverse_iterator(steps_.upper_bound(from)); next != steps_.rend() && next->first > to; ++next) {
    const Step& step = next->second;
    if (const auto source = step.source_of(address)) {
      address = *source;
    } else if (step.full) {
      return {Whereabouts::Kind::kUnknown};
    } else if (const Vacated* vacated = covering(step.vacated, address)) {
      return {vacated->tracking == Tracking::kLost ? Whereabouts::Kind::kUnknown : Whereabouts::Kind::kAbsent};
    }
  }
  return {Whereabouts::Kind::kAt, address};
}

}  // namespace heapreel::analysis
