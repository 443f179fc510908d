#include "format/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace heapreel::format {

uint64_t hash(Bytes bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace heapreel::format
