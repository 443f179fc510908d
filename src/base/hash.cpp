#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace heapreel {

uint64_t hash_with_avx2(const char* bytes, size_t size, uint64_t seed);

uint64_t hash(std::string_view bytes, uint64_t seed) {
  // Shorter inputs use no vectors.
  constexpr size_t kLongestScalarInput = 240;
  if (bytes.size() > kLongestScalarInput && __builtin_cpu_supports("avx2"))
    return hash_with_avx2(bytes.data(), bytes.size(), seed);
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace heapreel
