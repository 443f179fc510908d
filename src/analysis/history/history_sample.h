#pragma once

#include <functional>
#include <unordered_map>

#include "analysis/history/gaps.h"
#include "analysis/history/history_entry.h"
#include "analysis/writes/epoch_groups.h"

namespace heapreel::analysis {

// A change with only what a list shows of it.
struct SampledChange {
  uint64_t epoch = 0;
  uint64_t time_ns = 0;
  std::string value;
  std::optional<double> number;
  size_t cause = 0;  // The caller's number for how it came about.
};

// A history in bounded room. It counts every change, and keeps these as far as there is room, in this order:
//   1. the lowest, the highest and the last;
//   2. the first of each kind, rare kinds first. Another stack makes another kind, as does a null or a NaN;
//   3. the lowest, the highest and the last of each group of epochs;
//   4. an even spread of each group, as many of each, so that a busy group cannot crowd out a quiet one.
class HistorySample {
 public:
  using Shrinker = std::function<SampledChange(const HistoryEntry&)>;

  // Borrows `groups`. `shrink` is called only for the changes that may be kept.
  HistorySample(const EpochGroups& groups, size_t capacity, Shrinker shrink);

  // Oldest first.
  void add(const HistoryEntry& entry);
  void add(const Gaps& gaps);
  // After the last add(): at most `limit` changes, oldest first.
  std::vector<const SampledChange*> take(size_t limit);

  // By group: how many changes it has, and from when to when a watch could miss stores, with the first reason.
  const std::vector<uint64_t>& counts() const { return counts_; }
  const std::vector<std::optional<UnwatchedSpan>>& unwatched() const { return unwatched_; }
  // Whether take() with this limit has the first of each kind.
  bool has_every_kind(size_t limit) const;

 private:
  struct Kept {
    uint64_t ordinal = 0;  // In the whole history.
    SampledChange change;
  };
  struct Kind {
    Kept first;
    uint64_t changes = 0;
  };
  struct Pending {
    uint64_t ordinal = 0;
    HistoryEntry entry;
    long double number = 0;
  };
  struct Extreme {
    Kept kept;
    long double number = 0;
  };

  void note_kind(const HistoryEntry& entry);
  void spread(const HistoryEntry& entry, uint64_t position);
  void close_group();

  const EpochGroups& groups_;
  size_t capacity_;
  Shrinker shrink_;
  uint64_t total_ = 0;
  std::vector<uint64_t> counts_;
  std::vector<std::optional<UnwatchedSpan>> unwatched_;

  std::optional<Extreme> lowest_;
  std::optional<Extreme> highest_;
  std::unordered_map<uint64_t, Kind> kinds_;  // By hash.
  bool has_lost_kinds_ = false;
  std::vector<Kept> landmarks_;             // Of each group, whose last comes last.
  std::vector<std::vector<Kept>> spreads_;  // Of each closed group. Any number of the first ones is an even spread.
  size_t spread_size_ = 0;
  size_t per_group_;

  // The group that is still open.
  std::optional<Pending> open_lowest_;
  std::optional<Pending> open_highest_;
  std::optional<Pending> open_last_;
  std::vector<Kept> open_spread_;
  uint64_t open_stride_ = 1;
};

}  // namespace heapreel::analysis
