#include "hotspot/thread_list.h"

#include <algorithm>

namespace heapreel::hotspot {
namespace {

constexpr uint32_t kMaxThreads = 1 << 20;

}  // namespace

ThreadList::ThreadList(const VmStructs& vm) : vm_(vm), memory_(vm.memory()) {
  // Past its end a buffer keeps room for a filler array's header, or for prefetches if that is more.
  const uint64_t alignment =
      std::max<uint64_t>(8, memory_.load_or_zero<uint32_t>(vm.flag_address("ObjectAlignmentInBytes")));
  const uint64_t header = vm.compresses_classes() ? 16 : 24;
  const Address exported_words(vm.get_or_zero("CollectedHeap::_lab_alignment_reserve"));
  const uint64_t filler = exported_words ? memory_.load_or_zero<uint64_t>(exported_words) * kWordSize
                                         : (header + alignment - 1) / alignment * alignment;
  constexpr const char* kPrefetchRoom =
      "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch|Abstract_VM_Version::_reserve_for_allocation_prefetch";
  const uint64_t prefetch_words =
      vm.release().heap.buffer_has_prefetch_room ? memory_.load_or_zero<uint32_t>(vm.address(kPrefetchRoom)) : 0;
  buffer_reserve_ = (std::max(filler, prefetch_words * kWordSize) + alignment - 1) / alignment * alignment;
}

void ThreadList::for_each(FunctionRef<void(Address)> visit) const {
  const Address list = memory_.pointer(list_);
  if (linked_) {
    Address thread = list;
    for (uint32_t count = 0; thread && count < kMaxThreads; ++count, thread = memory_.pointer(thread + next_)) {
      visit(thread);
    }
    return;
  }
  const Address threads = memory_.pointer(list + list_threads_);
  const uint32_t count = std::min(memory_.load_or_zero<uint32_t>(list + list_length_), kMaxThreads);
  for (uint32_t index = 0; index < count; ++index) {
    if (const Address thread = memory_.pointer(threads + index * kWordSize)) visit(thread);
  }
}

bool ThreadList::is_listed(Address thread) const {
  // Other threads may be changing the list, which can make one pass miss an entry but never invent one.
  constexpr int kPasses = 4;
  bool found = false;
  for (int pass = 0; pass < kPasses && !found; ++pass) for_each([&](Address each) { found |= each == thread; });
  return found;
}

void ThreadList::remember_type_of(Address thread) const {
  const uint64_t type = memory_.pointer(thread).value;
  for (std::atomic<uint64_t>& slot : java_types_) {
    uint64_t held = 0;
    if (slot.compare_exchange_strong(held, type) || held == type) return;
  }
}

bool ThreadList::is_java_thread(Address thread) const {
  const uint64_t type = memory_.pointer(thread).value;
  if (type == 0) return false;
  if (std::ranges::any_of(java_types_, [&](const auto& known) { return known.load() == type; })) return true;
  // Another kind of thread has anything there, so this spares most of them the search.
  const auto state = memory_.load_or_zero<uint32_t>(thread + state_);
  if (state == 0 || state > last_state_ || !is_listed(thread)) return false;
  remember_type_of(thread);
  return true;
}

Address ThreadList::object(Address thread) const {
  const Address held = memory_.pointer(thread + object_);
  return vm_.release().objects.thread_is_in_handle ? memory_.pointer(held) : held;
}

Address ThreadList::mounted_object(Address thread) const {
  const Address mounted = mounted_ ? memory_.pointer(memory_.pointer(thread + *mounted_)) : Address();
  return mounted == object(thread) ? Address() : mounted;
}

uint32_t ThreadList::kernel_id(Address thread) const {
  return memory_.load_or_zero<uint32_t>(memory_.pointer(thread + os_thread_) + kernel_id_);
}

AddressRange ThreadList::stack(Address thread) const {
  const Address base = memory_.pointer(thread + stack_base_);
  return {base - std::min(base.value, memory_.load_or_zero<uint64_t>(thread + stack_size_)), base};
}

FrameAnchor ThreadList::anchor_at(Address anchor) const {
  FrameAnchor frame{memory_.pointer(anchor + anchor_sp_), memory_.pointer(anchor + anchor_pc_),
                    memory_.pointer(anchor + anchor_fp_)};
  // The VM fills in the pc only on demand. Until then it is the return address of the call that left Java.
  if (frame.sp && !frame.pc) frame.pc = memory_.pointer(frame.sp - kWordSize);
  return frame;
}

AddressRange ThreadList::unused_buffer(Address thread) const {
  const Address top = memory_.pointer(thread + buffer_top_);
  const Address end = memory_.pointer(thread + buffer_end_);
  return top && top <= end ? AddressRange{top, end + buffer_reserve_} : AddressRange{};
}

}  // namespace heapreel::hotspot
