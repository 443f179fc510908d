#include "hotspot/live/live_objects.h"

#include <charconv>

#include "base/utf16.h"

namespace heapreel::hotspot {

Shape LiveObjects::shape_of(Address klass) const {
  if (!klass) return {};
  Shape shape = vm_.classes.shape(klass);
  if (klass == mirror_klass_) shape.kind = Shape::Kind::kMirror;
  if (klass == chunk_klass_) shape.kind = Shape::Kind::kStackChunk;
  return shape;
}

std::optional<Text> LiveObjects::text_in(Address array, bool coder) const {
  if (!array) return std::nullopt;
  const Shape shape = shape_of(klass_of(array));
  return Text::of(array, shape, vm_.model.measure(memory_, array, shape).length, coder);
}

std::optional<Text> LiveObjects::text_of(Address string) const {
  if (!string || klass_of(string) != string_klass_) return std::nullopt;
  return text_in(reference_at(string + string_value_),
                 string_coder_ != 0 && memory_.load_or_zero<uint8_t>(string + string_coder_) != 0);
}

std::u16string_view LiveObjects::read(const Text& text, std::span<char16_t> buffer) const {
  buffer = buffer.first(std::min<size_t>(text.length, buffer.size()));
  return {buffer.data(), text.read(memory_, 0, buffer) ? buffer.size() : 0};
}

format::Bytes LiveObjects::thread_name(Address thread, std::span<char> buffer) const {
  const Address name = reference_at(thread + thread_name_);
  // Early updates of JDK 8 keep a char[].
  const auto string = text_of(name);
  const auto text = string ? string : text_in(name, false);
  if (!text) return {};
  std::array<char16_t, 256> units;
  if (text->length > 0) return to_utf8(read(*text, units), buffer);
  buffer[0] = '#';
  return {buffer.data(), std::to_chars(&buffer[1], &buffer.back(), thread_id(thread)).ptr};
}

}  // namespace heapreel::hotspot
