#pragma once

#include "analysis/state/progress.h"
#include "analysis/state/timeline.h"
#include "hotspot/objects/address_bitmap.h"
#include "hotspot/objects/object_reader.h"

namespace heapreel::analysis {

// A Java heap at one instant: an epoch of a recording, or a core file. Only what is asked for is read.
class State {
 public:
  // A state that no recording holds, described by the records that a recorder would have written.
  struct Parts {
    std::shared_ptr<const memory::Memory> memory;
    format::ObjectLayout object_layout;
    format::HeapLayout heap_layout;
    std::string class_records;  // As in Stream::kClasses.
    std::string root_records;   // As in Stream::kRoots.
  };

  State(Parts parts, Progress progress = {});
  State(std::shared_ptr<Timeline> timeline, uint64_t epoch, Progress progress = {});
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // Null if the state is not part of a recording; epoch() then means nothing.
  const std::shared_ptr<Timeline>& timeline() const { return timeline_; }
  uint64_t epoch() const { return epoch_; }

  const memory::Memory& memory() const { return *memory_; }
  const format::ObjectLayout& object_layout() const { return objects_.layout(); }
  const format::HeapLayout& heap_layout() const { return heap_layout_; }
  const hotspot::ClassTable& classes() const { return *classes_; }
  const hotspot::ObjectReader& objects() const { return objects_; }
  uint64_t used_bytes() const;
  // How many of those are garbage that the state lacks.
  uint64_t left_out_bytes() const { return timeline_ ? timeline_->recording().entry(epoch_).left_out_bytes : 0; }
  // Where long work on this state reports.
  const Progress& progress() const { return progress_; }

  // For what classes() leaves out. The last record at a loaded class's address is that class's.
  std::string class_records() const { return timeline_ ? timeline_->class_records(epoch_) : class_records_; }
  format::Bytes root_records() const;
  // Whether the VM itself listed the roots. If not, stacks were scanned conservatively and JNI globals are missing.
  bool has_exact_roots() const;

 private:
  // It keeps its result here, for as long as the state lives.
  friend const hotspot::AddressBitmap& reachable_objects(const State& state);

  std::shared_ptr<Timeline> timeline_;
  uint64_t epoch_ = 0;
  std::shared_ptr<const memory::Memory> memory_;
  format::HeapLayout heap_layout_;
  std::shared_ptr<const hotspot::ClassTable> classes_;
  hotspot::ObjectReader objects_;
  Progress progress_;
  std::string class_records_;
  mutable std::optional<std::string> root_records_;
  mutable std::optional<hotspot::AddressBitmap> reachable_;
};

}  // namespace heapreel::analysis
