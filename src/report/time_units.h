#pragma once

#include <cstdint>

namespace heapreel::report {

inline double in_seconds(uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

inline double in_milliseconds(uint64_t ns) {
  return static_cast<double>(ns) / 1e6;
}

}  // namespace heapreel::report
