#pragma once

#include "hotspot/vm/vm.h"

namespace heapreel::hotspot {

// Converts `length` UTF-16 units, as far as they fit, and returns the size. Allocates nothing.
size_t to_utf8(uint32_t length, FunctionRef<char16_t(uint32_t index)> unit, std::span<char> buffer);

// The little that the recorder must read of the running VM's objects, with no class table at hand.
// After construction it is safe in the handler.
class LiveObjects {
 public:
  explicit LiveObjects(const Vm& vm);

  // Null if the header is unreadable or not yet written.
  Address klass_of(Address object) const { return klass_in(memory_.load_or_zero<uint64_t>(object + klass_word_)); }

  // How the objects of one class are sized.
  struct Shape {
    Address klass;
    int32_t layout_helper = 0;
    bool is_reference_array() const { return static_cast<uint32_t>(layout_helper) >> 30 == 2; }
  };
  Shape shape_of(Address klass) const { return {klass, vm_.classes.layout_helper(klass)}; }
  // In bytes; 0 if the shape is no class's.
  uint64_t size_of(Address object, Shape shape) const;

  // The same with unguarded reads, for long walks. The object's first kHeaderSize bytes must be readable. The size is 0
  // if they do not tell it.
  static constexpr uint64_t kHeaderSize = 24;
  Address klass_at(const char* object) const {
    return klass_in(format::item_at<uint64_t>({object + klass_word_, 8}, 0));
  }
  uint64_t size_at(const char* object, Shape shape) const {
    if (shape.layout_helper < 0) return array_size(shape, format::item_at<uint32_t>({object + array_length_, 4}, 0));
    return shape.klass == mirror_klass_ || shape.klass == chunk_klass_ ? 0 : aligned(shape.layout_helper & ~1);
  }

  static uint64_t array_header_size(int32_t layout_helper) { return layout_helper >> 16 & 0xff; }
  uint32_t length_of(Address array) const { return memory_.load_or_zero<uint32_t>(array + array_length_); }
  // From the bytes of a slot, zero-extended.
  Address decode_reference(uint64_t raw) const {
    return !layout_.compressed_oops || raw == 0 ? Address(raw) : layout_.oop_base + (raw << layout_.oop_shift);
  }

  // Where a String keeps its UTF-16 units.
  struct Text {
    Address units;
    uint32_t length = 0;
    bool is_latin1 = false;
  };
  bool is_string(Address object) const { return klass_of(object) == string_klass_; }
  Text text_of(Address string) const;
  char16_t unit_at(const Text& text, uint32_t index) const;

  // Both take a java.lang.Thread. The name is UTF-8, cut to fit; a thread with none is called "#" and its id.
  format::Bytes thread_name(Address thread, std::span<char> buffer) const;
  int64_t thread_id(Address thread) const { return memory_.load_or_zero<int64_t>(thread + thread_id_); }

 private:
  Address klass_in(uint64_t word) const {
    if (!layout_.compressed_klass) return Address(word);
    const auto narrow = static_cast<uint32_t>(word >> layout_.compact_klass_shift);
    return narrow == 0 ? Address() : layout_.klass_base + (uint64_t{narrow} << layout_.klass_shift);
  }
  uint64_t array_size(Shape shape, uint64_t length) const {
    return aligned(array_header_size(shape.layout_helper) + (length << (shape.layout_helper & 3)));
  }
  uint64_t aligned(uint64_t size) const { return (size + layout_.alignment - 1) & ~uint64_t{layout_.alignment - 1}; }
  Address reference_at(Address slot) const;

  const Vm& vm_;
  const memory::Memory& memory_ = vm_.structs.memory();
  const format::ObjectLayout layout_ = vm_.layout;
  uint64_t klass_word_ = layout_.compact_klass_shift != 0 ? 0 : kWordSize;
  uint64_t array_length_ = layout_.compact_klass_shift != 0 ? 8 : layout_.compressed_klass ? 12 : 16;
  Address mirror_klass_ = vm_.classes.find("java/lang/Class");
  Address chunk_klass_ = vm_.classes.find("jdk/internal/vm/StackChunk");
  Address thread_klass_ = vm_.classes.find("java/lang/Thread");
  Address string_klass_ = vm_.classes.find("java/lang/String");
  uint32_t thread_name_ = vm_.classes.field_offset(thread_klass_, "name");
  uint32_t thread_id_ = vm_.classes.field_offset(thread_klass_, "tid");
  uint32_t string_value_ = vm_.classes.field_offset(string_klass_, "value");
  uint32_t string_coder_ = vm_.classes.field_offset(string_klass_, "coder");
};

}  // namespace heapreel::hotspot
