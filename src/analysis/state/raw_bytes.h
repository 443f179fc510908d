#pragma once

#include "analysis/state/open_options.h"
#include "base/address.h"

namespace heapreel::analysis {

struct RawBytes {
  Address address;
  std::string bytes;
};

// From a STATE operand, which may be the core of any process. Throws Error, and says why, if a byte is missing.
RawBytes read_raw_bytes(const std::string& operand, Address address, uint64_t length, const OpenOptions& options);

}  // namespace heapreel::analysis
