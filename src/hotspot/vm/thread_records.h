#pragma once

#include "hotspot/vm/frame_describer.h"

namespace heapreel::hotspot {

// Writes the records of Stream::kRoots that come from the threads' stacks. Reads nothing in the Java heap, and
// allocates nothing, so the child can run it. About 5 MiB in size, most of it never touched.
class ThreadRecords {
 public:
  enum class Roots {
    kFromStacks,  // Locals of compiled frames, and every word of a stack that points into `spaces`.
    kListedByVm,  // Only what the VM's own list lacks: scalar-replaced objects, before JDK 16.
  };

  ThreadRecords(const Vm& vm, std::span<const format::Space> spaces, Roots roots, format::RecordSink& sink)
      : vm_(vm), spaces_(spaces), roots_(roots), sink_(sink) {}

  // `thread` is a JavaThread. `interrupted` is null if it is stopped at a safepoint.
  void write(Address thread, const Interrupted* interrupted);

 private:
  static constexpr size_t kMaxFrames = 16384;

  bool add_frame(const JavaFrame& frame);
  void add_compiled_values(const JavaFrame& frame);
  void add_interpreted_locals(const JavaFrame& frame);
  void scan(AddressRange words, int32_t depth);
  void add_word(Address word, int32_t depth, int32_t slot);
  bool enters_virtual_thread(const JavaFrame& frame) const;
  void end_thread(format::StackStatus status);
  bool trusts_values() const { return vm_.structs.release().is_tested; }
  int32_t depth() const { return static_cast<int32_t>(frame_count_) - 1; }

  const Vm& vm_;
  std::span<const format::Space> spaces_;
  Roots roots_;
  format::RecordSink& sink_;
  FrameDescriber describer_{vm_, sink_};
  format::Thread thread_;
  std::array<uint64_t, kMaxFrames> frames_;
  size_t frame_count_ = 0;
  Address scanned_;  // The stack below this has been scanned.
  Address last_sp_;
};

}  // namespace heapreel::hotspot
