#include "analysis/history/history_sample.h"

#include <bit>
#include <cmath>
#include <map>

namespace heapreel::analysis {
namespace {

// A long double holds every long exactly.
std::optional<long double> number_after(const HistoryEntry& entry) {
  if (entry.event == HistoryEntry::Event::kGone || entry.value.kind != ValueView::Kind::kPrimitive) return std::nullopt;
  const hotspot::Value value = entry.value.primitive;
  if (!value.is_floating()) return static_cast<long double>(value.integer());
  if (std::isnan(value.floating())) return std::nullopt;
  return value.floating();
}

class KindHash {
 public:
  explicit KindHash(const HistoryEntry& entry) {
    mix(entry.cause());
    mix(entry.attribution.certainty);
    mix(entry.value.kind == ValueView::Kind::kNull);
    mix(number_after(entry).has_value());
    if (entry.attribution.writer) mix_frames(entry.attribution.writer->frames);
    if (entry.attribution.lead) mix_frames(entry.attribution.lead->frames);
  }

  uint64_t value() const { return value_; }

 private:
  template <class Part>
  void mix(const Part& part) {
    constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
    value_ = std::rotl((value_ ^ std::hash<Part>()(part)) * kOddMultiplier, 32) + 1;
  }

  void mix_frames(const std::vector<StackFrame>& frames) {
    for (const StackFrame& frame : frames) {
      mix(frame.is_java ? frame.class_name : frame.library);
      mix(frame.is_java ? frame.method : frame.symbol);
      mix(frame.line);
      mix_frames(frame.candidates);
    }
    mix(frames.size());
  }

  uint64_t value_ = 0;
};

// The numbers below `count`, as in 0, 4, 2, 6, 1, 5, 3, 7: each halves one of the widest distances that are left.
std::vector<size_t> halving_order(size_t count) {
  std::vector<size_t> order = {0};
  for (size_t distance = std::bit_ceil(count) / 2; distance > 0; distance /= 2) {
    for (size_t index = 0, known = order.size(); index < known; ++index) order.push_back(order[index] + distance);
  }
  std::erase_if(order, [&](size_t index) { return index >= count; });
  return order;
}

}  // namespace

HistorySample::HistorySample(const EpochGroups& groups, size_t capacity, Shrinker shrink)
    : groups_(groups),
      capacity_(capacity),
      shrink_(std::move(shrink)),
      counts_(groups.count()),
      unwatched_(groups.count()),
      per_group_(capacity) {}

void HistorySample::add(const HistoryEntry& entry) {
  const uint64_t group = groups_.group_of(entry.epoch);
  if (open_last_ && groups_.group_of(open_last_->entry.epoch) != group) close_group();
  note_kind(entry);
  spread(entry, counts_.at(group)++);
  const std::optional<long double> number = number_after(entry);
  open_last_ = {total_++, entry, number.value_or(0)};
  if (number && (!open_lowest_ || *number < open_lowest_->number)) open_lowest_ = open_last_;
  if (number && (!open_highest_ || *number > open_highest_->number)) open_highest_ = open_last_;
}

void HistorySample::add(const Gaps& gaps) {
  for (const UnwatchedSpan& span : gaps.unwatched()) {
    for (uint64_t group = groups_.group_of(span.first_epoch); group <= groups_.group_of(span.last_epoch); ++group) {
      std::optional<UnwatchedSpan>& known = unwatched_.at(group);
      if (!known) known = span;
      known->begin_ns = std::min(known->begin_ns, span.begin_ns);
      known->end_ns = std::max(known->end_ns, span.end_ns);
    }
  }
}

void HistorySample::note_kind(const HistoryEntry& entry) {
  const uint64_t hash = KindHash(entry).value();
  if (const auto known = kinds_.find(hash); known != kinds_.end()) {
    ++known->second.changes;
  } else if (kinds_.size() < capacity_) {
    kinds_.emplace(hash, Kind{{total_, shrink_(entry)}, 1});
  } else {
    has_lost_kinds_ = true;
  }
}

void HistorySample::spread(const HistoryEntry& entry, uint64_t position) {
  if (position % open_stride_ != 0) return;
  open_spread_.push_back({total_, shrink_(entry)});
  if (open_spread_.size() < 2 * per_group_) return;
  for (size_t index = 1; index < per_group_; ++index) open_spread_[index] = std::move(open_spread_[2 * index]);
  open_spread_.resize(per_group_);
  open_stride_ *= 2;
}

void HistorySample::close_group() {
  if (!open_last_) return;
  const auto keep = [&](const Pending& pending) {
    landmarks_.push_back({pending.ordinal, shrink_(pending.entry)});
    return Extreme{landmarks_.back(), pending.number};
  };
  if (open_lowest_ && open_highest_) {
    const Extreme low = keep(*open_lowest_);
    const Extreme high = keep(*open_highest_);
    if (!lowest_ || low.number < lowest_->number) lowest_ = low;
    if (!highest_ || high.number > highest_->number) highest_ = high;
  }
  keep(*open_last_);
  open_lowest_ = open_highest_ = open_last_ = std::nullopt;

  std::vector<Kept>& closed = spreads_.emplace_back();
  for (const size_t index : halving_order(open_spread_.size())) closed.push_back(std::move(open_spread_[index]));
  open_spread_.clear();
  open_stride_ = 1;
  spread_size_ += closed.size();
  while (spread_size_ > 2 * capacity_ && per_group_ > 1) {
    per_group_ /= 2;
    spread_size_ = 0;
    for (std::vector<Kept>& each : spreads_) {
      each.resize(std::min(each.size(), per_group_));
      each.shrink_to_fit();
      spread_size_ += each.size();
    }
  }
}

bool HistorySample::has_every_kind(size_t limit) const {
  constexpr size_t kAheadOfKinds = 3;
  return total_ <= limit || (!has_lost_kinds_ && kinds_.size() + kAheadOfKinds <= limit);
}

std::vector<const SampledChange*> HistorySample::take(size_t limit) {
  close_group();
  std::map<uint64_t, const SampledChange*> taken;
  const auto take_one = [&](const Kept& kept) {
    if (taken.size() < limit) taken.try_emplace(kept.ordinal, &kept.change);
  };
  if (lowest_) take_one(lowest_->kept);
  if (highest_) take_one(highest_->kept);
  if (!landmarks_.empty()) take_one(landmarks_.back());

  std::map<std::pair<uint64_t, uint64_t>, const Kept*> rare_first;
  for (const auto& [hash, kind] : kinds_) rare_first[{kind.changes, kind.first.ordinal}] = &kind.first;
  for (const auto& [rarity, first] : rare_first) take_one(*first);

  for (const size_t index : halving_order(landmarks_.size())) take_one(landmarks_[index]);

  std::vector<size_t> unspent = halving_order(spreads_.size());
  for (size_t round = 0; !unspent.empty() && taken.size() < limit; ++round) {
    std::erase_if(unspent, [&](size_t group) { return round >= spreads_[group].size(); });
    for (const size_t group : unspent) take_one(spreads_[group][round]);
  }

  std::vector<const SampledChange*> changes;
  changes.reserve(taken.size());
  for (const auto& [ordinal, change] : taken) changes.push_back(change);
  return changes;
}

}  // namespace heapreel::analysis
