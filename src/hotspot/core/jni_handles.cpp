#include "hotspot/core/jni_handles.h"

#include <algorithm>
#include <unordered_set>

namespace heapreel::hotspot {
namespace {

constexpr uint64_t kMaxStorageBlocks = 1 << 22;
constexpr uint64_t kSlotsPerStorageBlock = 64;

void visit_blocks(const VmStructs& vm, Address block, FunctionRef<void(Address)> visit) {
  const memory::Memory& memory = vm.memory();
  const uint64_t slots = vm.get("JNIHandleBlock::_handles");
  const uint64_t top = vm.get("JNIHandleBlock::_top");
  const uint64_t next = vm.get("JNIHandleBlock::_next");
  const uint64_t capacity = std::min(vm.get("JNIHandleBlock::block_size_in_oops"), kPageSize);
  for (std::unordered_set<Address> seen; block && seen.insert(block).second; block = memory.pointer(block + next)) {
    const uint64_t used = std::min<uint64_t>(memory.load_or_zero<uint32_t>(block + top), capacity);
    for (uint64_t index = 0; index < used; ++index) visit(memory.pointer(block + slots + index * kWordSize));
    // The blocks after one that is not full keep stale contents.
    if (used < capacity) break;
  }
}

// An OopStorage exports none of its fields. One of its first words points to an array of a capacity, a count, a
// reference count and the blocks; a block is 64 slots, a mask of those in use, and a pointer back to the storage. That
// pointer shows which word it is.
void visit_storage(const memory::Memory& memory, Address storage, FunctionRef<void(Address)> visit) {
  constexpr uint64_t kMask = kSlotsPerStorageBlock * kWordSize;
  std::unordered_set<Address> seen;
  for (uint64_t word = 0; word < 4; ++word) {
    const Address array = memory.pointer(storage + word * kWordSize);
    const uint64_t count = std::min(memory.load_or_zero<uint64_t>(array + kWordSize), kMaxStorageBlocks);
    for (uint64_t index = 0; index < count; ++index) {
      const Address block = memory.pointer(array + (3 + index) * kWordSize);
      if (memory.pointer(block + kMask + kWordSize) != storage || !seen.insert(block).second) break;
      const auto in_use = memory.load_or_zero<uint64_t>(block + kMask);
      for (uint64_t slot = 0; slot < kSlotsPerStorageBlock; ++slot) {
        if ((in_use >> slot & 1) != 0) visit(memory.pointer(block + slot * kWordSize));
      }
    }
  }
}

}  // namespace

void for_each_jni_global(const VmStructs& vm, FunctionRef<void(Address)> visit) {
  const Address table = vm.memory().pointer(vm.address("JNIHandles::_global_handles"));
  vm.find("OopStorage") ? visit_storage(vm.memory(), table, visit) : visit_blocks(vm, table, visit);
}

void for_each_jni_local(const VmStructs& vm, Address thread, FunctionRef<void(Address)> visit) {
  visit_blocks(vm, vm.memory().pointer(thread + vm.get("JavaThread::_active_handles|Thread::_active_handles")), visit);
}

}  // namespace heapreel::hotspot
