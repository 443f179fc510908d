#pragma once

#include "analysis/history/gaps.h"
#include "analysis/history/history_entry.h"
#include "analysis/writes/epoch_groups.h"

namespace heapreel::analysis {

// A history in bounded room. It counts every change, and keeps the first few and the last of each group of epochs, so
// that a busy group cannot crowd out a quiet one. Of a change it keeps only the `Kept` that is made from its entry.
template <class Kept>
class HistorySample {
 public:
  // Borrows `groups`.
  HistorySample(const EpochGroups& groups, size_t capacity, Kept (*make_kept)(const HistoryEntry&))
      : groups_(groups),
        capacity_(capacity),
        make_kept_(make_kept),
        counts_(groups.count()),
        unwatched_(groups.count()),
        kept_(groups.count()),
        per_group_(capacity) {}

  void add(const HistoryEntry& entry) {
    const uint64_t group = groups_.group_of(entry.epoch);
    if (latest_ && (groups_.group_of(latest_->epoch) != group || kept_[group].size() + 1 < per_group_)) {
      keep(*latest_);
    }
    ++counts_.at(group);
    latest_ = entry;
  }

  void add(const Gaps& gaps) {
    for (const UnwatchedSpan& span : gaps.unwatched()) {
      for (uint64_t group = groups_.group_of(span.first_epoch); group <= groups_.group_of(span.last_epoch); ++group) {
        if (!unwatched_.at(group)) unwatched_[group] = span.reason;
      }
    }
  }

  // By group: how many changes it has, and the first reason for which a watch could miss stores in it.
  const std::vector<uint64_t>& counts() const { return counts_; }
  const std::vector<std::optional<std::string>>& unwatched() const { return unwatched_; }

  // After the last add(): at most `limit` changes, oldest first. The limit must not grow from call to call.
  void for_each(size_t limit, FunctionRef<void(const Kept&)> visit) {
    if (latest_) keep(*latest_);
    latest_.reset();
    thin_to(limit);
    const size_t stride = (size_ + limit - 1) / limit;
    size_t left = size_;
    for (const std::vector<Kept>& group : kept_) {
      for (const Kept& change : group) {
        if (--left % stride == 0) visit(change);
      }
    }
  }

 private:
  void keep(const HistoryEntry& entry) {
    kept_[groups_.group_of(entry.epoch)].push_back(make_kept_(entry));
    ++size_;
    thin_to(capacity_);
  }

  void thin_to(size_t limit) {
    while (size_ > limit && per_group_ > 1) {
      per_group_ /= 2;
      for (std::vector<Kept>& group : kept_) {
        if (group.size() <= per_group_) continue;
        size_ -= group.size() - per_group_;
        group.erase(group.begin() + static_cast<ptrdiff_t>(per_group_ - 1), group.end() - 1);
      }
    }
  }

  const EpochGroups& groups_;
  size_t capacity_;
  Kept (*make_kept_)(const HistoryEntry&);
  std::vector<uint64_t> counts_;
  std::vector<std::optional<std::string>> unwatched_;
  std::vector<std::vector<Kept>> kept_;
  std::optional<HistoryEntry> latest_;  // Not yet known to be its group's last.
  size_t size_ = 0;
  size_t per_group_;
};

}  // namespace heapreel::analysis
