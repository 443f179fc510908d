#pragma once

#include "hotspot/vm/frame_describer.h"

namespace heapreel::hotspot {

// Writes Stream::kFrozenSites. A virtual thread keeps its frames in the heap, but only the VM's code can explain them,
// and that is in no state. So each word that points into the code is described when its page is saved. Safe in the
// child.
class FrozenSites {
 public:
  // A word of the heap, or 0 if that cannot be read.
  using WordReader = FunctionRef<uint64_t(Address)>;

  static bool are_needed(const Vm& vm);

  FrozenSites(const Vm& vm, format::RecordSink& sink) : vm_(vm), sink_(sink) {}

  // `content` is a copy of the heap's `range`.
  void search(AddressRange range, const char* content, WordReader word_at);

 private:
  static constexpr size_t kMaxInlinedFrames = 512;

  bool is_new(Address place);
  void describe_compiled(Address pc);
  void describe_interpreted(Address fp, WordReader word_at);
  bool add_frame(const JavaFrame& frame);
  void finish(format::FrozenSite site);

  const Vm& vm_;
  format::RecordSink& sink_;
  FrameDescriber describer_{vm_, sink_};
  std::array<Address, 16384> seen_{};
  std::array<uint64_t, kMaxInlinedFrames> keys_;
  size_t frame_count_ = 0;
  std::array<char, 1 << 17> locals_room_;
  format::BufferSink locals_{locals_room_};
};

}  // namespace heapreel::hotspot
