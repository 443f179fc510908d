#pragma once

// How HotSpot lays out an object: its header, its size and its references. The recorder and the tool both decode by
// this, so nothing here allocates or throws.

#include <algorithm>

#include "format/records.h"
#include "hotspot/value.h"
#include "memory/memory.h"

namespace heapreel::hotspot {

// How the objects of one class are sized.
struct Shape {
  enum class Kind : uint8_t { kInstance, kArray, kMirror, kStackChunk };
  Kind kind = Kind::kInstance;
  Type element{};
  uint32_t base_size = 0;  // An instance's size, or where an array's elements start. 0 if it can have no instances.

  // From a class's layout helper, which does not tell mirrors and stack chunks from other instances.
  static Shape of(int32_t layout_helper) {
    if (layout_helper >= 0) return {.base_size = static_cast<uint32_t>(layout_helper & ~7)};
    const int type =
        std::clamp(layout_helper >> 8 & 0xff, static_cast<int>(Type::kBoolean), static_cast<int>(Type::kReference));
    return {Kind::kArray, static_cast<Type>(type), static_cast<uint32_t>(layout_helper >> 16 & 0xff)};
  }

  bool is_array() const { return kind == Kind::kArray; }
  bool is_reference_array() const { return is_array() && element == Type::kReference; }
};

// Where a String keeps its UTF-16 units.
struct Text {
  Address units;
  uint32_t length = 0;
  bool is_latin1 = false;

  // `array` is the String's value. JDK 8 keeps a char[]; later ones a byte[] of Latin-1, or of UTF-16 if `coder` is
  // set.
  static std::optional<Text> of(Address array, Shape shape, uint32_t array_length, bool coder);
  // Fills `out`, which must not reach past the text's end. False if bytes are missing.
  bool read(const memory::Memory& memory, size_t first, std::span<char16_t> out) const;
};

class ObjectModel {
 public:
  // The most that a header and an array's length take.
  static constexpr uint64_t kLargestHeader = 24;

  explicit ObjectModel(const format::ObjectLayout& layout);

  const format::ObjectLayout& layout() const { return layout_; }
  // False for a layout that no VM has. Nothing else may be asked of such a model.
  bool is_possible() const;

  // Where fields or an array's length start: the mark word and the class pointer come before.
  uint32_t header_size() const { return header_size_; }
  // The class is then part of the mark word, and is lost when a collector forwards the object.
  bool has_compact_headers() const { return header_size_ == kWordSize; }

  // Null if the header is unreadable or not yet written.
  Address klass_of(const memory::Memory& memory, Address object) const {
    // Values are read at the width of their use, or the CPU stalls on forwarding its own stores.
    if (header_size_ == kNarrowHeader) return widen_klass(memory.load_or_zero<uint32_t>(object + kWordSize));
    return klass_in(memory.load_or_zero<uint64_t>(object + header_size_ - kWordSize));
  }

  // The same for a caller that reads the word itself, from klass_word_offset().
  uint64_t klass_word_offset() const { return has_compact_headers() ? 0 : kWordSize; }
  Address klass_from(uint64_t word) const {
    return header_size_ == kNarrowHeader ? widen_klass(static_cast<uint32_t>(word)) : klass_in(word);
  }

  struct Extent {
    uint64_t size = 0;    // In bytes. 0 if the bytes make no object of that shape.
    uint32_t length = 0;  // Of an array.
  };
  Extent measure(const memory::Memory& memory, Address object, Shape shape) const {
    if (shape.base_size < header_size_) return {};
    if (shape.kind == Shape::Kind::kInstance) return {aligned(shape.base_size)};
    if (!shape.is_array()) return {variable_size(memory, object, shape)};
    int32_t length = 0;
    if (!memory.read(object + header_size_, &length, sizeof length) || length < 0) return {};
    return {array_size(shape, length), static_cast<uint32_t>(length)};
  }

  // The same from an object's first kLargestHeader bytes, for long walks. The size is 0 if they do not tell it.
  Address klass_at(const char* object) const {
    if (header_size_ == kNarrowHeader) return widen_klass(format::item_at<uint32_t>({object + kWordSize, 4}, 0));
    return klass_in(format::item_at<uint64_t>({object + header_size_ - kWordSize, kWordSize}, 0));
  }
  uint64_t size_at(const char* object, Shape shape) const {
    if (shape.is_array()) return array_size(shape, format::item_at<uint32_t>({object + header_size_, 4}, 0));
    return shape.kind == Shape::Kind::kInstance ? aligned(shape.base_size) : 0;
  }

  // The words of a stack chunk's stack, which follows its fields.
  uint64_t stack_words(const memory::Memory& memory, Address chunk) const {
    return memory.load_or_zero<uint32_t>(chunk + layout_.chunk_size_offset);
  }

  uint32_t size_of(Type type) const { return hotspot::size_of(type, layout_.compressed_oops); }
  Address decompress(uint64_t narrow) const {
    return narrow == 0 ? Address() : layout_.oop_base + (narrow << layout_.oop_shift);
  }
  // From the bytes of a slot, zero-extended.
  Value decode(Type type, uint64_t raw) const {
    return type == Type::kReference && layout_.compressed_oops ? Value::of(decompress(raw)) : Value{type, raw};
  }
  std::optional<Value> read(const memory::Memory& memory, Address slot, Type type) const {
    uint64_t raw = 0;
    return memory.read(slot, &raw, size_of(type)) ? std::optional(decode(type, raw)) : std::nullopt;
  }

  // These take a mark word.
  static bool is_forwarded(uint64_t mark) { return (mark & kForwarded) == kForwarded; }
  static Address forwardee(uint64_t mark) { return Address(mark - kForwarded); }
  // 0 if the object has none yet, and nothing while a lock has displaced its header.
  std::optional<uint32_t> identity_hash(uint64_t mark) const;
  // Whether an object can have it outside a collection.
  bool is_sound(uint64_t mark) const;

 private:
  static constexpr uint32_t kNarrowHeader = 12;
  static constexpr uint64_t kForwarded = 0b11;

  Address widen_klass(uint64_t narrow) const {
    return narrow == 0 ? Address() : layout_.klass_base + (narrow << layout_.klass_shift);
  }
  Address klass_in(uint64_t word) const {
    return has_compact_headers() ? widen_klass(word >> layout_.compact_klass_shift) : Address(word);
  }
  uint64_t aligned(uint64_t size) const { return (size + layout_.alignment - 1) & ~uint64_t{layout_.alignment - 1}; }
  uint64_t array_size(Shape shape, uint64_t length) const {
    return aligned(shape.base_size + length * size_of(shape.element));
  }
  uint64_t variable_size(const memory::Memory& memory, Address object, Shape shape) const;

  format::ObjectLayout layout_;
  uint32_t header_size_;
};

}  // namespace heapreel::hotspot
