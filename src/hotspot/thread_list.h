#pragma once

#include <array>
#include <atomic>

#include "base/function_ref.h"
#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// Where a thread last left Java code. `sp` is null while it runs Java code, or if it has none on its stack.
struct FrameAnchor {
  Address sp;
  Address pc;
  Address fp;
};

// The VM's JavaThreads. After construction it is safe in the handler and the child.
class ThreadList {
 public:
  explicit ThreadList(const VmStructs& vm);

  void for_each(FunctionRef<void(Address thread)> visit) const;

  // Whether one of the VM's threads is a JavaThread, of whichever subtype, rather than one of a collector's or another
  // helper. The thread must not start or end meanwhile, which holds for the caller's own.
  bool is_java_thread(Address thread) const;

  // The thread's java.lang.Thread, and that of the virtual thread mounted on it. Either may be null.
  Address object(Address thread) const;
  Address mounted_object(Address thread) const;
  // Where a thread keeps Thread.currentThread(), or its handle on releases that have one.
  uint64_t current_object_offset() const { return mounted_.value_or(object_); }

  // As opposed to native code, VM code or nothing. Leaf calls out of Java code count as Java.
  bool runs_java(Address thread) const { return memory_.load_or_zero<uint32_t>(thread + state_) == in_java_; }
  uint32_t kernel_id(Address thread) const;
  AddressRange stack(Address thread) const;
  FrameAnchor anchor(Address thread) const { return anchor_at(thread + anchor_); }
  FrameAnchor anchor_at(Address anchor) const;

  // The part of the thread's allocation buffer that holds no objects yet; may be empty.
  AddressRange unused_buffer(Address thread) const;
  Address buffer_start(Address thread) const { return memory_.pointer(thread + buffer_start_); }

 private:
  bool is_listed(Address thread) const;
  void remember_type_of(Address thread) const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  Address list_ = vm_.address("ThreadsSMRSupport::_java_thread_list|Threads::_thread_list");
  bool linked_ = !vm_.find("ThreadsSMRSupport::_java_thread_list");
  uint64_t next_ = vm_.get_or_zero("JavaThread::_next");
  uint64_t list_length_ = vm_.get_or_zero("ThreadsList::_length");
  uint64_t list_threads_ = vm_.get_or_zero("ThreadsList::_threads");
  uint64_t object_ = vm_.get("JavaThread::_threadObj");
  std::optional<uint64_t> mounted_ = vm_.find("JavaThread::_vthread");
  uint64_t os_thread_ = vm_.get("JavaThread::_osthread|Thread::_osthread");
  uint64_t kernel_id_ = vm_.get("OSThread::_thread_id");
  uint64_t state_ = vm_.get("JavaThread::_thread_state");
  uint64_t in_java_ = vm_.get("_thread_in_Java");
  uint64_t last_state_ = vm_.get("_thread_blocked") + 1;
  uint64_t stack_base_ = vm_.get("JavaThread::_stack_base");
  uint64_t stack_size_ = vm_.get("JavaThread::_stack_size");
  uint64_t anchor_ = vm_.get("JavaThread::_anchor");
  uint64_t anchor_sp_ = vm_.get("JavaFrameAnchor::_last_Java_sp");
  uint64_t anchor_pc_ = vm_.get("JavaFrameAnchor::_last_Java_pc");
  uint64_t anchor_fp_ = vm_.get("JavaFrameAnchor::_last_Java_fp");
  uint64_t buffer_start_ = vm_.get("Thread::_tlab") + vm_.get("ThreadLocalAllocBuffer::_start");
  uint64_t buffer_top_ = vm_.get("Thread::_tlab") + vm_.get("ThreadLocalAllocBuffer::_top");
  uint64_t buffer_end_ = vm_.get("Thread::_tlab") + vm_.get("ThreadLocalAllocBuffer::_end") +
                         vm_.release().heap.true_buffer_end * kWordSize;
  uint64_t buffer_reserve_ = 0;
  // The vtables of the subtypes of JavaThread that have been seen, then zeros.
  mutable std::array<std::atomic<uint64_t>, 32> java_types_{};
};

}  // namespace heapreel::hotspot
