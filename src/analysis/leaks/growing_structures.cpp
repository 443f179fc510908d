#include "analysis/leaks/growing_structures.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

class GrowthSearch {
 public:
  GrowthSearch(const PathPatterns& patterns, std::span<const PatternCensus> censuses)
      : patterns_(patterns), censuses_(censuses) {}

  std::vector<GrowingStructure> run() {
    for (const PatternId start : patterns_[kRootPattern].children) {
      if (search(start) != Verdict::kOwnersGrowth) continue;
      if (const auto trend = trend_at(start)) found_.push_back({{start}, *trend, true});
    }
    return std::move(found_);
  }

 private:
  enum class Verdict : uint8_t {
    kSettled,       // Whatever grows within it has been noted.
    kOwnersGrowth,  // It grows, but as the contents or the workings of the pattern above.
  };

  std::vector<uint64_t> series(PatternId pattern, uint64_t PatternTally::*figure) const {
    return series_of(censuses_, {&pattern, 1}, figure);
  }

  std::optional<Trend> trend_at(PatternId pattern) const {
    const auto bytes = series(pattern, &PatternTally::owned_bytes);
    if (const auto trend = trend_of(bytes, least_growth(patterns_))) return trend;
    // An array that doubles is level for ever longer, while its container fills it.
    const auto trend = trend_of(series(pattern, &PatternTally::fill), 1);
    if (!trend || bytes.back() < bytes[trend->start + 1] + least_growth(patterns_)) return std::nullopt;
    return Trend{trend->start, trend->start};
  }

  // Whether it grows mainly by having more of these, and not by their getting larger.
  bool grows_in_number(PatternId pattern, uint64_t PatternTally::*count) const {
    const PatternTally& last = censuses_.back().patterns[pattern];
    const PatternTally& earlier = censuses_[censuses_.size() - 1 - closing_steps(censuses_.size())].patterns[pattern];
    const PatternTally& middle = censuses_[(censuses_.size() - 1) / 2].patterns[pattern];
    const auto share_new = [&](const PatternTally& then, uint64_t PatternTally::*figure) {
      return 1 - static_cast<double>(then.*figure) / static_cast<double>(last.*figure);
    };
    const PatternTally& then = earlier.owned_bytes < last.owned_bytes ? earlier : middle;
    return then.*count < last.*count && share_new(then, count) >= share_new(then, &PatternTally::owned_bytes) / 2;
  }

  // Whether much of its growth lies outside what has been found within it.
  bool grows_elsewhere(PatternId pattern, size_t first_within, const Trend& trend) const {
    if (first_within == found_.size()) return true;
    if (patterns_[pattern].parent == kRootPattern) return false;
    const auto all = series(pattern, &PatternTally::owned_bytes);
    auto rest = all;
    for (const GrowingStructure& within : std::span(found_).subspan(first_within)) {
      const auto bytes = series_of(censuses_, within.patterns, &PatternTally::owned_bytes);
      for (size_t index = 0; index < rest.size(); ++index) rest[index] -= std::min(rest[index], bytes[index]);
    }
    return trend_of(rest, (all.back() - all[trend.base]) / 2).has_value();
  }

  // Recurses no deeper than patterns nest.
  Verdict search(PatternId pattern) {
    if (censuses_.back().patterns[pattern].owned_bytes < least_growth(patterns_)) return Verdict::kSettled;
    const auto trend = trend_at(pattern);
    if (trend && grows_in_number(pattern, &PatternTally::heads)) return Verdict::kOwnersGrowth;

    const size_t first_within = found_.size();
    const bool is_chain = trend && grows_in_number(pattern, &PatternTally::members);
    bool is_container = is_chain;
    if (!is_chain) {
      for (const PatternId child : patterns_[pattern].children) is_container |= search(child) == Verdict::kOwnersGrowth;
    }
    if (!trend) return Verdict::kSettled;
    if (!is_container && !grows_elsewhere(pattern, first_within, *trend)) return Verdict::kSettled;
    found_.resize(first_within);
    if (patterns_[pattern].is_part) return Verdict::kOwnersGrowth;
    found_.push_back({{pattern}, *trend});
    return Verdict::kSettled;
  }

  const PathPatterns& patterns_;
  std::span<const PatternCensus> censuses_;
  std::vector<GrowingStructure> found_;
};

}  // namespace

std::vector<uint64_t> series_of(std::span<const PatternCensus> censuses, std::span<const PatternId> patterns,
                                uint64_t PatternTally::*figure) {
  std::vector<uint64_t> sums(censuses.size());
  for (const PatternId pattern : patterns) {
    uint64_t value = 0;
    for (size_t index = 0; index < censuses.size(); ++index) {
      const PatternTally& tally = censuses[index].patterns[pattern];
      if (tally.owned_bytes > 0) value = tally.*figure;
      sums[index] += value;
    }
  }
  return sums;
}

uint64_t least_growth(const PathPatterns& patterns) {
  return 4 * patterns.grain();
}

std::vector<GrowingStructure> growing_structures(const PathPatterns& patterns,
                                                 std::span<const PatternCensus> censuses) {
  return GrowthSearch(patterns, censuses).run();
}

}  // namespace heapreel::analysis
