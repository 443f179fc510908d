#pragma once

#include "hotspot/vm.h"

namespace heapreel::hotspot {

// Converts `length` UTF-16 units, as far as they fit, and returns the size. Allocates nothing.
size_t to_utf8(uint32_t length, FunctionRef<char16_t(uint32_t index)> unit, std::span<char> buffer);

// The little that the recorder must read of the running VM's objects, with no class table at hand.
// After construction it is safe in the handler.
class LiveObjects {
 public:
  explicit LiveObjects(const Vm& vm);

  // Null if the header is unreadable or not yet written.
  Address klass_of(Address object) const;

  // How the objects of one class are sized.
  struct Shape {
    Address klass;
    int32_t layout_helper = 0;
  };
  Shape shape_of(Address klass) const { return {klass, vm_.classes.layout_helper(klass)}; }
  // In bytes; 0 if the shape is no class's.
  uint64_t size_of(Address object, Shape shape) const;

  // Both take a java.lang.Thread. The name is UTF-8, cut to fit; a thread with none is called "#" and its id.
  format::Bytes thread_name(Address thread, std::span<char> buffer) const;
  int64_t thread_id(Address thread) const { return memory_.load_or_zero<int64_t>(thread + thread_id_); }

 private:
  Address reference_at(Address slot) const;
  uint32_t length_of(Address array) const { return memory_.load_or_zero<uint32_t>(array + array_length_); }

  const Vm& vm_;
  const memory::Memory& memory_ = vm_.structs.memory();
  const format::ObjectLayout& layout_ = vm_.layout;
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
