#include "hotspot/core/jni_handles.h"

#include <algorithm>
#include <unordered_set>

namespace heapreel::hotspot {
namespace {

constexpr uint64_t kMaxStorageBlocks = 1 << 22;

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

// An OopStorage exports none of its fields. Its blocks' pointers back to it show which word leads to them.
void visit_storage(const VmStructs& vm, Address storage, FunctionRef<void(Address)> visit) {
  const memory::Memory& memory = vm.memory();
  const Release::HandleStorage& layout = vm.release().handles;
  const uint64_t mask = layout.slots_per_block * kWordSize;
  std::unordered_set<Address> seen;
  for (uint64_t word = 0; word < layout.words_to_search; ++word) {
    const Address array = memory.pointer(storage + word * kWordSize);
    const uint64_t count =
        std::min(memory.load_or_zero<uint64_t>(array + layout.count_word * kWordSize), kMaxStorageBlocks);
    for (uint64_t index = 0; index < count; ++index) {
      const Address block = memory.pointer(array + (layout.first_block_word + index) * kWordSize);
      if (memory.pointer(block + mask + kWordSize) != storage || !seen.insert(block).second) break;
      const auto in_use = memory.load_or_zero<uint64_t>(block + mask);
      for (uint64_t slot = 0; slot < layout.slots_per_block; ++slot) {
        if ((in_use >> slot & 1) != 0) visit(memory.pointer(block + slot * kWordSize));
      }
    }
  }
}

}  // namespace

void for_each_jni_global(const VmStructs& vm, FunctionRef<void(Address)> visit) {
  const Address table = vm.memory().pointer(vm.address("JNIHandles::_global_handles"));
  if (vm.find("OopStorage")) {
    visit_storage(vm, table, visit);
  } else {
    visit_blocks(vm, table, visit);
  }
}

void for_each_jni_local(const VmStructs& vm, Address thread, FunctionRef<void(Address)> visit) {
  visit_blocks(vm, vm.memory().pointer(thread + vm.get("JavaThread::_active_handles|Thread::_active_handles")), visit);
}

}  // namespace heapreel::hotspot
