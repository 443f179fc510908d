#pragma once

#include "hotspot/vm/vm.h"

namespace heapreel::hotspot {

// The little that the recorder must read of the running VM's objects, with no class table at hand.
// After construction it is safe in the handler.
class LiveObjects {
 public:
  explicit LiveObjects(const Vm& vm) : vm_(vm) {}

  // Null if the header is unreadable or not yet written.
  Address klass_of(Address object) const { return vm_.model.klass_of(memory_, object); }
  Shape shape_of(Address klass) const;

  // Nothing for other objects and for half-built strings.
  std::optional<Text> text_of(Address string) const;
  // As many of its first units as fit in `buffer`.
  std::u16string_view read(const Text& text, std::span<char16_t> buffer) const;

  // Both take a java.lang.Thread. The name is UTF-8, cut to fit; a thread with none is called "#" and its id.
  format::Bytes thread_name(Address thread, std::span<char> buffer) const;
  int64_t thread_id(Address thread) const { return memory_.load_or_zero<int64_t>(thread + thread_id_); }
  uint32_t thread_name_offset() const { return thread_name_; }

 private:
  Address reference_at(Address slot) const {
    return vm_.model.read(memory_, slot, Type::kReference).value_or(Value{}).address();
  }
  std::optional<Text> text_in(Address array, bool coder) const;

  const Vm& vm_;
  const memory::Memory& memory_ = vm_.structs.memory();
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
