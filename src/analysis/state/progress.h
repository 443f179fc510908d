#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace heapreel::analysis {

// Told now and then how far a long step has come.
using Progress = std::function<void(std::string_view step, uint64_t done, uint64_t total)>;

}  // namespace heapreel::analysis
