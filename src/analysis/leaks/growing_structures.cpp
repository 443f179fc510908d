#include "analysis/leaks/growing_places.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

class GrowthSearch {
 public:
  GrowthSearch(const Places& places, std::span<const PlaceCensus> censuses) : places_(places), censuses_(censuses) {}

  std::vector<GrowingPlace> run() {
    for (const PlaceId start : places_[kRootPlace].children) {
      if (search(start) != Verdict::kOwnersGrowth) continue;
      if (const auto trend = trend_at(start)) found_.push_back({{start}, *trend, true});
    }
    return std::move(found_);
  }

 private:
  enum class Verdict : uint8_t {
    kSettled,       // Whatever grows within it has been noted.
    kOwnersGrowth,  // It grows, but as the contents or the workings of the place above.
  };

  std::vector<uint64_t> series(PlaceId place, uint64_t PlaceTally::*figure) const {
    return series_of(censuses_, {&place, 1}, figure);
  }

  std::optional<Trend> trend_at(PlaceId place) const {
    const auto bytes = series(place, &PlaceTally::owned_bytes);
    if (const auto trend = trend_of(bytes, least_growth(places_))) return trend;
    // An array that doubles is level for ever longer, while its container fills it.
    const auto trend = trend_of(series(place, &PlaceTally::fill), 1);
    if (!trend || bytes.back() < bytes[trend->start + 1] + least_growth(places_)) return std::nullopt;
    return Trend{trend->start, trend->start};
  }

  // Whether it grows mainly by having more of these, and not by their getting larger.
  bool grows_in_number(PlaceId place, uint64_t PlaceTally::*count) const {
    const PlaceTally& last = censuses_.back().places[place];
    const PlaceTally& earlier = censuses_[censuses_.size() - 1 - closing_steps(censuses_.size())].places[place];
    const PlaceTally& middle = censuses_[(censuses_.size() - 1) / 2].places[place];
    const auto share_new = [&](const PlaceTally& then, uint64_t PlaceTally::*figure) {
      return 1 - static_cast<double>(then.*figure) / static_cast<double>(last.*figure);
    };
    const PlaceTally& then = earlier.owned_bytes < last.owned_bytes ? earlier : middle;
    return then.*count < last.*count && share_new(then, count) >= share_new(then, &PlaceTally::owned_bytes) / 2;
  }

  // Whether much of its growth lies outside what has been found within it.
  bool grows_elsewhere(PlaceId place, size_t first_within, const Trend& trend) const {
    if (first_within == found_.size()) return true;
    if (places_[place].parent == kRootPlace) return false;
    const auto all = series(place, &PlaceTally::owned_bytes);
    auto rest = all;
    for (const GrowingPlace& within : std::span(found_).subspan(first_within)) {
      const auto bytes = series_of(censuses_, within.places, &PlaceTally::owned_bytes);
      for (size_t index = 0; index < rest.size(); ++index) rest[index] -= std::min(rest[index], bytes[index]);
    }
    return trend_of(rest, (all.back() - all[trend.base]) / 2).has_value();
  }

  // Recurses no deeper than places nest.
  Verdict search(PlaceId place) {
    if (censuses_.back().places[place].owned_bytes < least_growth(places_)) return Verdict::kSettled;
    const auto trend = trend_at(place);
    if (trend && grows_in_number(place, &PlaceTally::heads)) return Verdict::kOwnersGrowth;

    const size_t first_within = found_.size();
    const bool is_chain = trend && grows_in_number(place, &PlaceTally::members);
    bool is_container = is_chain;
    if (!is_chain) {
      for (const PlaceId child : places_[place].children) is_container |= search(child) == Verdict::kOwnersGrowth;
    }
    if (!trend) return Verdict::kSettled;
    if (!is_container && !grows_elsewhere(place, first_within, *trend)) return Verdict::kSettled;
    found_.resize(first_within);
    if (places_[place].is_part) return Verdict::kOwnersGrowth;
    found_.push_back({{place}, *trend});
    return Verdict::kSettled;
  }

  const Places& places_;
  std::span<const PlaceCensus> censuses_;
  std::vector<GrowingPlace> found_;
};

}  // namespace

std::vector<uint64_t> series_of(std::span<const PlaceCensus> censuses, std::span<const PlaceId> places,
                                uint64_t PlaceTally::*figure) {
  std::vector<uint64_t> sums(censuses.size());
  for (const PlaceId place : places) {
    uint64_t value = 0;
    for (size_t index = 0; index < censuses.size(); ++index) {
      const PlaceTally& tally = censuses[index].places[place];
      if (tally.owned_bytes > 0) value = tally.*figure;
      sums[index] += value;
    }
  }
  return sums;
}

uint64_t least_growth(const Places& places) {
  return 4 * places.grain();
}

std::vector<GrowingPlace> growing_places(const Places& places, std::span<const PlaceCensus> censuses) {
  return GrowthSearch(places, censuses).run();
}

}  // namespace heapreel::analysis
