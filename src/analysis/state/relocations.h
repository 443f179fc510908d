#pragma once

#include <algorithm>
#include <optional>

#include "format/moves.h"
#include "format/read/recording.h"

namespace heapreel::analysis {

// Where a byte of an object is at another time, going only by what the recorder saw.
struct Whereabouts {
  enum class Kind : uint8_t {
    kAt,
    kAbsent,   // The object had been collected, or was not yet allocated.
    kUnknown,  // A collection in between left no record of it.
  };
  Kind kind = Kind::kAt;
  Address address;

  bool known() const { return kind == Kind::kAt; }
};

// What one epoch's collections did to addresses. Times are counts of collections, as in format::Write.
// A collection that is missing from the log counts as a full one.
class Relocations {
 public:
  static constexpr uint32_t kEpochStart = 0;
  static constexpr uint32_t kEpochEnd = UINT32_MAX;

  // Sorting millions of moves takes far longer than a few searches of them as they are stored.
  enum class Lookups : uint8_t { kMany, kFew };

  Relocations(const format::Recording& recording, uint64_t epoch, Lookups lookups = Lookups::kMany);

  bool has_full_collection() const;
  // Whether an object that backward() finds no earlier place for may have had one all the same.
  bool loses_objects() const;

  Whereabouts forward(Address address, uint32_t from = kEpochStart, uint32_t to = kEpochEnd) const;
  // For an object younger than `to` this can give a place that was free at the time.
  Whereabouts backward(Address address, uint32_t from = kEpochEnd, uint32_t to = kEpochStart) const;

 private:
  struct PackedMoves {
    std::string runs;
    AddressRange sources;  // From the lowest to the highest.
    AddressRange destinations;
  };

  struct Step {
    std::optional<Address> destination_of(Address source) const;
    std::optional<Address> source_of(Address destination) const;

    bool full = false;
    bool loses_objects = false;
    std::vector<format::Vacated> vacated;  // By address, as are the moves.
    std::vector<format::Move> moves;
    mutable std::vector<format::Move> reversed_moves;  // Made on first use.
    std::vector<PackedMoves> packed_moves;             // In place of those two, for few lookups.
  };

  void find_missing(std::vector<uint32_t> logged, uint32_t before, uint32_t last);
  bool crosses_missing(uint32_t earlier, uint32_t later) const {
    return std::max(earlier, known_until_) < std::min(later, missing_until_);
  }

  std::map<uint32_t, Step> steps_;
  // Nothing is known of the collections between these two counts.
  uint32_t known_until_ = 0;
  uint32_t missing_until_ = 0;
};

}  // namespace heapreel::analysis
