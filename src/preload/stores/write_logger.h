#pragma once

#include <pthread.h>
#include <ucontext.h>

#include <vector>

#include "hotspot/live/live_objects.h"
#include "hotspot/stacks/frame_catalog.h"
#include "preload/stores/compilation_log.h"
#include "preload/stores/frame_memo.h"
#include "preload/stores/record_log.h"
#include "preload/x86/instruction.h"

namespace heapreel::preload {

// Turns a fault into a record of the first-touch log. After construction it is safe in the handler.
class WriteLogger {
 public:
  // Must be constructed on a Java thread.
  WriteLogger(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordLog& log);

  // The VM's structure for the caller. Null if it has none.
  Address current_thread() const { return Address::of(pthread_getspecific(thread_key_)); }
  pthread_key_t thread_key() const { return thread_key_; }
  // Whether this is one of the VM's threads that run no Java code: the collector's, or the VM thread.
  bool on_collector_thread() const;

  // Completes `write` from the context and logs it. `open_page` runs as late as it can, to keep short the time in which
  // other threads can write first, and says whether the page is writable. False if the log is full.
  bool log_write(const format::Write& write, ucontext_t& context, bool objects_are_moving,
                 FunctionRef<bool()> open_page);
  // With the gate closed. Gives the key of the thread, instruction and stack, which it logs unless it has done so.
  uint64_t log_site(const format::Write& write, ucontext_t& context);
  // For a thread that has called out of Java. Gives only its frames, which it keeps in `keys`, and their status.
  format::Write walk_from_call(std::span<uint64_t> keys);
  void log_collector_write(const format::CollectorWrite& write) { log_.put(write); }

  // With the gate closed. The first is for when classes may have been unloaded.
  void forget_frames() { ++generation_; }
  void begin_epoch() {
    forget_frames();
    compilations_.begin_epoch();
  }

 private:
  format::Bytes thread_name(Address thread, std::span<char> buffer) const;
  format::Bytes native_stack(Address thread, Address sp) const;
  bool describe(format::Write write, ucontext_t& context, bool objects_are_moving,
                FunctionRef<bool(format::Write&, Instruction&)> use);
  uint64_t memo_key(uint64_t place, const hotspot::Blob& blob) const;
  int32_t bci_of_compare_and_set(const hotspot::JavaFrame& frame, Address pc) const;
  // Sets the frames of `write`, which it keeps in `keys`. Returns the innermost one.
  hotspot::JavaFrame walk(Address thread, const hotspot::Interrupted* interrupted, bool is_compare_and_set,
                          std::span<uint64_t> keys, format::Write& write);
  // Gives a reader what it needs to prove the line of a store from compiled code. Uses `keys` for the earlier frames.
  void note_compilation(const hotspot::JavaFrame& innermost, format::Write& write, std::span<uint64_t> keys);
  format::Bytes frames_before(const hotspot::JavaFrame& innermost, std::span<uint64_t> keys);

  const hotspot::Vm& vm_;
  const hotspot::LiveObjects& objects_;
  RecordLog& log_;
  pthread_key_t thread_key_ = 0;
  CompilationLog compilations_{vm_, log_};
  FrameMemo calls_;
  Mapping seen_frames_{(1 << 15) * sizeof(uint64_t), Mapping::Sharing::kBlankInChildren};
  Mapping seen_sites_{(1 << 13) * sizeof(uint64_t), Mapping::Sharing::kBlankInChildren};
  hotspot::FrameCatalog frames_{vm_.metadata, seen_frames_.as<uint64_t>()};
  uint64_t generation_ = 0;
};

}  // namespace heapreel::preload
