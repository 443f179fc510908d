#pragma once

#include "analysis/leaks/places.h"
#include "analysis/leaks/trend.h"

namespace heapreel::analysis {

// One leak.
struct GrowingPlace {
  std::vector<PlaceId> places;  // The structure, then any others that hold the same objects. None is within another.
  Trend trend;
  bool multiplies = false;  // It is no container, but threads or other roots that pile up.
};

// The sum over `places` of one of their figures, in each census. A place that is found empty keeps its earlier figure,
// as its objects may be under another owner for the moment.
std::vector<uint64_t> series_of(std::span<const PlaceCensus> censuses, std::span<const PlaceId> places,
                                uint64_t PlaceTally::*figure);

// Less growth than this is not reported.
uint64_t least_growth(const Places& places);

// The innermost containers that account for what keeps growing.
std::vector<GrowingPlace> growing_places(const Places& places, std::span<const PlaceCensus> censuses);

}  // namespace heapreel::analysis
