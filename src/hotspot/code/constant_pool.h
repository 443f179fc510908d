#pragma once

#include "hotspot/code/bytecode_reader.h"
#include "hotspot/code/metadata.h"

namespace heapreel::hotspot {

// What a bytecode's operand names, whether or not the VM has resolved it. After construction it is safe in the handler.
class ConstantPools {
 public:
  // Symbols, which the VM keeps once for each text. Null if they cannot be read.
  struct Member {
    Address name;
    Address signature;

    bool operator==(const Member&) const = default;
  };

  ConstantPools(const VmStructs& vm, const Metadata& metadata) : vm_(vm), memory_(vm.memory()), metadata_(metadata) {}

  Member name_of(Address method) const;
  Address pool_of(Address method) const;

  // For a bytecode that uses a field, or that calls a method but is no invokedynamic.
  Member member_at(Address pool, const BytecodeReader& code, int32_t bci) const;
  // The bits of a primitive constant. Nothing for any other entry.
  std::optional<int64_t> number(Address pool, uint16_t index) const;

 private:
  Address entry(Address pool, uint32_t index) const { return pool + pool_size_ + index * kWordSize; }

  const VmStructs& vm_;
  const memory::Memory& memory_;
  const Metadata& metadata_;

  uint64_t method_body_ = vm_.get("Method::_constMethod");
  uint64_t body_pool_ = vm_.get("ConstMethod::_constants");
  uint64_t body_name_ = vm_.get("ConstMethod::_name_index");
  uint64_t body_signature_ = vm_.get("ConstMethod::_signature_index");
  uint64_t pool_size_ = vm_.get("ConstantPool");
  uint64_t pool_tags_ = vm_.get("ConstantPool::_tags");
  uint64_t first_tag_ = vm_.get("Array<u1>::_data");
  uint64_t pool_cache_ = vm_.get("ConstantPool::_cache");
  uint64_t cache_size_ = vm_.get("ConstantPoolCache");

  // Where an operand leads to the index of its entry in the pool. Older releases have one table for both.
  struct OperandTable {
    std::optional<uint64_t> array;
    uint64_t entry_size;
    uint64_t pool_index;
  };
  OperandTable fields_{vm_.find("ConstantPoolCache::_resolved_field_entries"),
                       vm_.get("ResolvedFieldEntry|ConstantPoolCacheEntry"),
                       vm_.get("ResolvedFieldEntry::_cpool_index|ConstantPoolCacheEntry::_indices")};
  OperandTable methods_{vm_.find("ConstantPoolCache::_resolved_method_entries"),
                        vm_.get("ResolvedMethodEntry|ConstantPoolCacheEntry"),
                        vm_.get("ResolvedMethodEntry::_cpool_index|ConstantPoolCacheEntry::_indices")};
};

}  // namespace heapreel::hotspot
