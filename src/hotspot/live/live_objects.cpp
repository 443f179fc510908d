#include "hotspot/live/live_objects.h"

#include <charconv>

namespace heapreel::hotspot {
namespace {

size_t encode_utf8(char32_t code, char* out) {
  const size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t index = size - 1; index > 0; --index, code >>= 6) out[index] = static_cast<char>(0x80 | (code & 0x3f));
  out[0] = static_cast<char>(size == 1 ? code : code | 0xf00U >> size);
  return size;
}

}  // namespace

size_t to_utf8(uint32_t length, FunctionRef<char16_t(uint32_t)> unit, std::span<char> buffer) {
  size_t size = 0;
  for (uint32_t index = 0; index < length && size + 4 <= buffer.size(); ++index) {
    char32_t code = unit(index);
    if (code >> 10 == 0x36 && index + 1 < length && unit(index + 1) >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(++index) & 0x3ff));
    }
    size += encode_utf8(code, &buffer[size]);
  }
  return size;
}

LiveObjects::LiveObjects(const Vm& vm) : vm_(vm) {}

Address LiveObjects::reference_at(Address slot) const {
  return layout_.compressed_oops ? decode_reference(memory_.load_or_zero<uint32_t>(slot)) : memory_.pointer(slot);
}

uint64_t LiveObjects::size_of(Address object, Shape shape) const {
  if (shape.layout_helper < 0) return array_size(shape, length_of(object));
  uint64_t size = shape.layout_helper & ~1;
  if (shape.klass == mirror_klass_) {
    size = memory_.load_or_zero<uint32_t>(object + layout_.mirror_size_offset) * kWordSize;
  } else if (shape.klass == chunk_klass_ && chunk_klass_) {
    // The stack is followed by a bitmap with a bit for each slot that could hold a reference.
    const uint64_t words = memory_.load_or_zero<uint32_t>(object + layout_.chunk_size_offset);
    size += (words + (words * (layout_.compressed_oops ? 2 : 1) + 63) / 64) * kWordSize;
  }
  return aligned(size);
}

LiveObjects::Text LiveObjects::text_of(Address string) const {
  const Address array = reference_at(string + string_value_);
  const bool latin1 = string_coder_ != 0 && memory_.load_or_zero<uint8_t>(string + string_coder_) == 0;
  return {array + array_header_size(vm_.classes.layout_helper(klass_of(array))),
          length_of(array) / (string_coder_ != 0 && !latin1 ? 2 : 1), latin1};
}

char16_t LiveObjects::unit_at(const Text& text, uint32_t index) const {
  return text.is_latin1 ? memory_.load_or_zero<uint8_t>(text.units + index)
                        : memory_.load_or_zero<uint16_t>(text.units + index * 2);
}

format::Bytes LiveObjects::thread_name(Address thread, std::span<char> buffer) const {
  const Address name = reference_at(thread + thread_name_);
  if (!name) return {};
  const Text text = text_of(name);
  size_t size = to_utf8(
      text.length, [&](uint32_t index) { return unit_at(text, index); }, buffer);
  if (text.length == 0) {
    buffer[0] = '#';
    size = std::to_chars(&buffer[1], &buffer.back(), thread_id(thread)).ptr - buffer.data();
  }
  return {buffer.data(), size};
}

}  // namespace heapreel::hotspot
