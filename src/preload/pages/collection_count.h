#pragma once

#include "hotspot/heap/heap_survey.h"
#include "preload/pages/gate.h"

namespace heapreel::preload {

// How many collections the recording has seen, and whether one is under way. Safe in the handler. To read it, pass the
// gate, close it, or be on the VM thread.
class CollectionCount {
 public:
  explicit CollectionCount(const hotspot::HeapSurvey& heap) : heap_(heap) {}

  uint32_t counted() const { return counted_; }
  // How many more the VM has made without announcing them.
  uint32_t unannounced() const { return in_pause_ ? 0 : heap_.moving_collections() - known_to_vm_; }
  bool in_pause() const { return in_pause_; }
  // As they were when the pause began. Empty outside one.
  std::span<const format::Space> spaces_in_pause() const { return spaces_in_pause_; }

  void start_over(const Gate::Closed& /*closed*/) {
    counted_ = 0;
    in_pause_ = false;
    spaces_in_pause_ = {};
  }

  // `spaces` must outlive the pause.
  void begin_pause(const Gate::Closed& /*closed*/, std::span<const format::Space> spaces) {
    in_pause_ = true;
    spaces_in_pause_ = spaces;
  }

  void end_pause(const Gate::Closed& /*closed*/) {
    known_to_vm_ = heap_.moving_collections();
    in_pause_ = false;
    spaces_in_pause_ = {};
    ++counted_;
  }

  // The caller must account for each with end_pause().
  uint32_t take_unannounced(const Gate::Closed& /*closed*/) {
    const uint32_t count = unannounced();
    known_to_vm_ += count;
    return count;
  }

 private:
  const hotspot::HeapSurvey& heap_;
  uint32_t counted_ = 0;
  uint32_t known_to_vm_ = 0;  // The VM's own count, when we last caught up with it.
  bool in_pause_ = false;
  std::span<const format::Space> spaces_in_pause_;
};

}  // namespace heapreel::preload
