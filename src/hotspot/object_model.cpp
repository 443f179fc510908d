#include "hotspot/object_model.h"

namespace heapreel::hotspot {
namespace {

constexpr uint64_t kLockBits = 0b111;
constexpr uint64_t kUnlockedMark = 0b001;
constexpr uint64_t kBiasedMark = 0b101;
constexpr int kIdentityHashBits = 31;

}  // namespace

std::optional<Text> Text::of(Address array, Shape shape, uint32_t array_length, bool coder) {
  if (!shape.is_array() || (shape.element != Type::kChar && shape.element != Type::kByte)) return std::nullopt;
  const bool bytes = shape.element == Type::kByte;
  return Text{array + shape.base_size, bytes && coder ? array_length / 2 : array_length, bytes && !coder};
}

bool Text::read(const memory::Memory& memory, size_t first, std::span<char16_t> out) const {
  if (out.empty()) return true;
  if (!is_latin1) return memory.read(units + first * 2, out.data(), out.size_bytes());
  // Widened in place, from the end.
  auto* const narrow = reinterpret_cast<unsigned char*>(out.data());
  if (!memory.read(units + first, narrow, out.size())) return false;
  for (size_t index = out.size(); index-- > 0;) out[index] = narrow[index];
  return true;
}

ObjectModel::ObjectModel(const format::ObjectLayout& layout)
    : layout_(layout),
      header_size_(layout.compact_klass_shift != 0 ? kWordSize
                   : layout.compressed_klass       ? kNarrowHeader
                                                   : 2 * kWordSize) {}

bool ObjectModel::is_possible() const {
  // A VM that does not compress class pointers may leave anything as their shift.
  const uint32_t klass_shift = header_size_ > kNarrowHeader ? 0 : layout_.klass_shift;
  const uint32_t widest_shift =
      std::max({layout_.oop_shift, klass_shift, layout_.compact_klass_shift, layout_.hash_shift});
  return layout_.alignment >= kWordSize && std::has_single_bit(layout_.alignment) && widest_shift < 64;
}

uint64_t ObjectModel::variable_size(const memory::Memory& memory, Address object, Shape shape) const {
  if (shape.kind == Shape::Kind::kMirror) {
    const uint64_t size = memory.load_or_zero<uint32_t>(object + layout_.mirror_size_offset) * kWordSize;
    return size < shape.base_size ? 0 : aligned(size);
  }
  // The stack is followed by a bitmap with a bit for each place that a reference could take.
  const uint64_t words = stack_words(memory, object);
  return aligned(shape.base_size + (words + (words * kWordSize / size_of(Type::kReference) + 63) / 64) * kWordSize);
}

std::optional<uint32_t> ObjectModel::identity_hash(uint64_t mark) const {
  if ((mark & kLockBits) == kBiasedMark) return 0;
  if ((mark & kLockBits) != kUnlockedMark) return std::nullopt;
  return mark >> layout_.hash_shift & ((1U << kIdentityHashBits) - 1);
}

bool ObjectModel::is_sound(uint64_t mark) const {
  constexpr int kPointerBits = 56;
  if (is_forwarded(mark)) return false;
  if (has_compact_headers()) return true;
  return (mark & kLockBits) == kUnlockedMark ? mark >> layout_.hash_shift >> kIdentityHashBits == 0
                                             : mark >> kPointerBits == 0;
}

}  // namespace heapreel::hotspot
