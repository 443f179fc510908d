#pragma once

#include "format/wire.h"

namespace heapreel::format {

// XXH3, 64 bits: the format's checksum and its page hash. Safe in the handler and the child.
uint64_t hash(Bytes bytes, uint64_t seed = 0);

inline uint64_t hash_page(const void* page) {
  return hash({static_cast<const char*>(page), kPageSize});
}

}  // namespace heapreel::format
