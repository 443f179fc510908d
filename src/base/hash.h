#pragma once

#include <string_view>

#include "base/address.h"

namespace heapreel {

// XXH3, 64 bits: the format's checksum and its page hash. Safe in the handler and the child.
uint64_t hash(std::string_view bytes, uint64_t seed = 0);

inline uint64_t hash_page(const void* page) {
  return hash({static_cast<const char*>(page), kPageSize});
}

}  // namespace heapreel
