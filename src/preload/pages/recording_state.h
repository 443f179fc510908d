#pragma once

#include "base/function_ref.h"
#include "base/wake.h"
#include "preload/pages/collection_count.h"
#include "preload/pages/ending_file.h"
#include "preload/pages/page_protection.h"

namespace heapreel::preload {

// Whoever keeps heap pages trapped, and must let go of them before they are opened or replaced.
class PageHolder {
 public:
  // The VM is about to map over the range.
  virtual void release(const Gate::Closed& closed, AddressRange range) = 0;
  // For good.
  virtual void release_all(const Gate::Closed& closed) = 0;

 protected:
  ~PageHolder() = default;
};

// What every part of the recorder shares, on every thread: the gate, the count of collections, the ending file, and
// whether the recording is paused or over. It lives as long as the process, and serves one recording after another.
// All but construction, attempt() and the change of recordings is safe in the handler.
class RecordingState {
 public:
  // Shows this object to the interposers. `wake` is what the recorder's thread sleeps on.
  RecordingState(const hotspot::HeapSurvey& heap, PageProtection& protection, Wake& wake);

  // Null in a process that is not recorded.
  static RecordingState* installed() { return installed_; }
  // From then on the interposers keep the kernel from writing to the heap.
  static void show_heap(AddressRange heap);
  // Empty until then. It reads only the library's own variables, which are all that a child has left of the recorder.
  static AddressRange shown_heap() { return is_heap_shown_ ? shown_heap_ : AddressRange{}; }

  // ---- One recording after another, on the recorder's thread

  // Comes before its parts are made, which take their times from here.
  void start_clock();
  // It begins paused. Both arguments must live until leave().
  void enter(PageHolder& holder, const format::HeldDirectory& directory);
  void leave();

  // ---- On any thread

  AddressRange heap() const { return protection_.heap(); }
  // On the monotonic clock. A recording's times count from here.
  uint64_t start_ns() const { return start_ns_; }
  Gate& gate() { return gate_; }
  CollectionCount& collections() { return collections_; }
  EndingFile& ending() { return ending_; }
  void wake_scheduler() { wake_.post(); }

  // Between a start and a stop command.
  bool is_started() const { return started_; }
  void set_started(const Gate::Closed& /*closed*/, bool started) { started_ = started; }
  bool has_ended() const { return ended_; }
  bool is_recording() const { return started_ && !ended_; }

  // Opens the heap for good. Only the first call speaks, and none does if `why` is empty.
  void end(const Gate::Closed& closed, std::string_view why);
  // Does nothing once the recording has ended, and ends it if `work` throws. The caller must not have closed the gate.
  void attempt(FunctionRef<void()> work);

  // Calls `map`, which maps over a range of the heap and says whether it did.
  void remap(AddressRange range, FunctionRef<bool()> map);
  // For a fault that comes after its recording has gone. False if it was not the recorder's.
  bool open_after_fault(Address address);

 private:
  void leave_in_forked_program();

  static inline std::atomic<RecordingState*> installed_ = nullptr;
  static inline std::atomic<bool> is_heap_shown_ = false;
  static inline AddressRange shown_heap_;

  PageProtection& protection_;
  PageHolder* holder_ = nullptr;  // Null between recordings.
  Wake& wake_;
  std::atomic<uint64_t> start_ns_ = 0;
  Gate gate_;
  CollectionCount collections_;
  EndingFile ending_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> ended_ = true;
};

}  // namespace heapreel::preload
