#pragma once

#include <span>

#include "format/records.h"
#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// Hands out pieces of a caller's buffer for names, since the handler and the child cannot allocate.
class NameBuffer {
 public:
  explicit NameBuffer(std::span<char> buffer) : unused_(buffer) {}

  // Shorter than asked for when the buffer runs out.
  std::span<char> take(size_t size) {
    const std::span<char> taken = unused_.first(std::min(size, unused_.size()));
    unused_ = unused_.subspan(taken.size());
    return taken;
  }

 private:
  std::span<char> unused_;
};

// Symbols, constant pools and methods. After construction it is safe in the handler and the child.
class Metadata {
 public:
  explicit Metadata(const VmStructs& vm) : vm_(vm), memory_(vm.memory()) {}

  // Empty if unreadable.
  format::Bytes symbol(Address symbol, NameBuffer& names) const;
  bool symbol_equals(Address symbol, format::Bytes text) const;
  Address pool_symbol(Address pool, uint32_t index) const;
  Address class_name(Address klass) const { return memory_.pointer(klass + klass_name_); }
  Address class_pool(Address klass) const { return memory_.pointer(klass + klass_pool_); }

  // Where a method's bytecodes lie; empty for a native one. Nothing if `method` is no method.
  std::optional<AddressRange> bytecodes(Address method) const;
  // Whether its class has been redefined since, so that only activations from before that still run it.
  bool is_replaced(Address method) const;
  Address method_name(Address method) const;
  uint32_t max_locals(Address method) const;

  // Differs between two methods that had the same address one after the other, but for a rare coincidence.
  uint64_t fingerprint(Address method) const;

  // Everything but key and tier. `bci` is -1 where it is unknown.
  format::Frame describe(Address method, int32_t bci, NameBuffer& names) const;

  int32_t line_at(Address method, int32_t bci) const;
  // Null and 0 if the interpreter has not resolved the field.
  Address field_holder_at(Address method, int32_t bci) const { return memory_.pointer(resolved_field(method, bci)); }
  uint32_t field_offset_at(Address method, int32_t bci) const;
  // Null unless the interpreter has resolved the call to a method that nothing can override.
  Address callee_at(Address method, int32_t bci) const;
  bool is_intrinsic(Address method) const;

 private:
  Address body(Address method) const { return memory_.pointer(method + method_body_); }
  Address cache_of(Address method) const;
  uint16_t operand_at(Address method, int32_t bci) const;
  Address resolved_field(Address method, int32_t bci) const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  uint64_t symbol_length_ = vm_.get("Symbol::_length");
  uint64_t symbol_text_ = vm_.get("Symbol::_body");
  uint64_t pool_size_ = vm_.get("ConstantPool");
  uint64_t pool_holder_ = vm_.get("ConstantPool::_pool_holder");
  std::optional<uint64_t> pool_source_file_ = vm_.find("ConstantPool::_source_file_name_index");
  uint64_t klass_source_file_ = vm_.get_or_zero("InstanceKlass::_source_file_name_index");
  uint64_t klass_name_ = vm_.get("Klass::_name");
  uint64_t klass_pool_ = vm_.get("InstanceKlass::_constants");
  uint64_t method_body_ = vm_.get("Method::_constMethod");
  uint64_t body_size_ = vm_.get("ConstMethod");
  uint64_t body_pool_ = vm_.get("ConstMethod::_constants");
  uint64_t body_flags_ = vm_.get("ConstMethod::_flags|ConstMethod::_flags._flags");
  uint64_t body_code_size_ = vm_.get("ConstMethod::_code_size");
  uint64_t body_name_ = vm_.get("ConstMethod::_name_index");
  uint64_t body_signature_ = vm_.get("ConstMethod::_signature_index");
  uint64_t body_max_locals_ = vm_.get("ConstMethod::_max_locals");
  uint64_t intrinsic_ = vm_.get("Method::_intrinsic_id");
  // What the interpreter has resolved. One table held fields and methods alike until JDK 22.
  uint64_t pool_cache_ = vm_.get("ConstantPool::_cache");
  uint64_t cache_size_ = vm_.get("ConstantPoolCache");
  std::optional<uint64_t> cache_fields_ = vm_.find("ConstantPoolCache::_resolved_field_entries");
  uint64_t cache_methods_ = vm_.get_or_zero("ConstantPoolCache::_resolved_method_entries");
  uint64_t field_entry_size_ = vm_.get("ResolvedFieldEntry|ConstantPoolCacheEntry");
  uint64_t method_entry_size_ = vm_.get("ResolvedMethodEntry|ConstantPoolCacheEntry");
  uint64_t has_line_table_ = vm_.get("ConstMethod::_has_linenumber_table|ConstMethodFlags::_misc_has_linenumber_table");
};

}  // namespace heapreel::hotspot
