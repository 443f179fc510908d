#include "format/page_filter.h"

#include <cstring>

namespace heapreel::format {
namespace {

// Words within kReach of their own place trade values with words within kReach of kRare.
constexpr uint32_t kReach = 2048;
constexpr uint32_t kRare = 0x6a5b0000;

using Words = uint32_t __attribute__((vector_size(16)));

}  // namespace

uint32_t filter_origin(Address page, Address reference_base, uint32_t shift) {
  // The two spans of values must not overlap.
  constexpr uint32_t kClearance = 2 * kReach + kPageSize;
  const auto origin = static_cast<uint32_t>((page - reference_base) >> shift);
  return origin - kRare + kClearance < 2 * kClearance ? 0 : origin;
}

void filter_page(const void* in, void* out, uint32_t origin, uint32_t shift) {
  Words offsets = {0, 4, 8, 12};
  for (size_t offset = 0; offset < kPageSize; offset += sizeof(Words), offsets += uint32_t{sizeof(Words)}) {
    Words words;
    std::memcpy(&words, static_cast<const char*>(in) + offset, sizeof words);
    const Words place = origin + (offsets >> shift);
    const Words is_near = words - place + kReach < 2 * kReach;
    const Words is_rare = words - kRare + kReach < 2 * kReach;
    words += (is_near & (kRare - place)) | (is_rare & (place - kRare));
    std::memcpy(static_cast<char*>(out) + offset, &words, sizeof words);
  }
}

}  // namespace heapreel::format
