// Built with -mavx2. It includes nothing else, so that the linker finds no such copy of a shared inline function here.

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace heapreel {

uint64_t hash_with_avx2(const char* bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

}  // namespace heapreel
