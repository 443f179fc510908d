#include "format/page_filter.h"

#include <array>
#include <cstring>

namespace heapreel::format {
namespace {

// Words within kReach of their own place trade values with words within kReach of kRare.
constexpr uint32_t kReach = 2048;
constexpr uint32_t kRare = 0x6a5b0000;

// Does as much as fills whole vectors, and moves all three on.
template <size_t kVectorSize>
[[gnu::always_inline]] inline void filter_by_vectors(const char*& in, char*& out, PagePart& part, uint32_t origin,
                                                     uint32_t shift) {
  using Words [[gnu::vector_size(kVectorSize)]] = uint32_t;
  constexpr std::array<uint32_t, 8> kFirstOffsets = {0, 4, 8, 12, 16, 20, 24, 28};
  Words offsets;
  std::memcpy(&offsets, kFirstOffsets.data(), sizeof offsets);
  offsets += static_cast<uint32_t>(part.begin);
  for (; part.end - part.begin >= kVectorSize; part.begin += kVectorSize, in += kVectorSize, out += kVectorSize) {
    Words words;
    std::memcpy(&words, in, sizeof words);
    const Words place = origin + (offsets >> shift);
    const Words is_near = words - place + kReach < 2 * kReach;
    const Words is_rare = words - kRare + kReach < 2 * kReach;
    words += (is_near & (kRare - place)) | (is_rare & (place - kRare));
    std::memcpy(out, &words, sizeof words);
    offsets += uint32_t{kVectorSize};
  }
}

[[gnu::target("avx2")]] void filter_with_avx2(const char* in, char* out, PagePart part, uint32_t origin,
                                              uint32_t shift) {
  filter_by_vectors<32>(in, out, part, origin, shift);
  filter_by_vectors<kWordSize>(in, out, part, origin, shift);
}

void filter_with_sse2(const char* in, char* out, PagePart part, uint32_t origin, uint32_t shift) {
  filter_by_vectors<16>(in, out, part, origin, shift);
  filter_by_vectors<kWordSize>(in, out, part, origin, shift);
}

}  // namespace

uint32_t filter_origin(Address page, Address reference_base, uint32_t shift) {
  // The two spans of values must not overlap.
  constexpr uint32_t kClearance = 2 * kReach + kPageSize;
  const auto origin = static_cast<uint32_t>((page - reference_base) >> shift);
  return origin - kRare + kClearance < 2 * kClearance ? 0 : origin;
}

void filter_part(const void* in, void* out, PagePart part, uint32_t origin, uint32_t shift) {
  const auto* const from = static_cast<const char*>(in);
  auto* const to = static_cast<char*>(out);
  if (__builtin_cpu_supports("avx2")) return filter_with_avx2(from, to, part, origin, shift);
  filter_with_sse2(from, to, part, origin, shift);
}

}  // namespace heapreel::format
