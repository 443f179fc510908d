#pragma once

#include <vector>

#include "hotspot/heap/heap_survey.h"
#include "preload/epochs/newborn_heap.h"
#include "preload/epochs/page_prefaulter.h"
#include "preload/pages/page_protection.h"
#include "snapshot/garbage/left_out.h"
#include "snapshot/job.h"

namespace heapreel::preload {

// What the VM has in use, as of the last survey, and the protection of it. For whichever thread has closed the gate.
// Protecting throws Error if the kernel refuses.
class UsedHeap {
 public:
  UsedHeap(const hotspot::HeapSurvey& heap, PageProtection& protection, DirtyPages& dirty, snapshot::LeftOut& left_out)
      : heap_(heap), protection_(protection), dirty_(dirty), left_out_(left_out) {}

  // Takes note of what is in use now, and opens what no longer is.
  void survey(const Gate::Closed& closed);
  // Brings only spaces() up to date.
  void survey_spaces(const Gate::Closed& /*closed*/) { heap_.spaces(spaces_); }
  std::span<const format::Space> spaces(const Gate::Closed& /*closed*/) const { return spaces_; }
  const DirtyPages& pages(const Gate::Closed& /*closed*/) const { return dirty_; }

  // After a collection that moved objects, and survey_spaces().
  void note_moves(const Gate::Closed& closed);
  void note_untracked_moves(const Gate::Closed& closed);
  // For the next job: the objects among which its child looks for garbage. None if its state must be whole.
  std::span<const AddressRange> choose_newborn(const Gate::Closed& closed, bool must_be_whole);

  void protect_all(const Gate::Closed& closed);
  void protect_untouched(const Gate::Closed& closed);
  // As in PageProtection.
  AddressRange find_splintered(Address from) const { return protection_.find_splintered(from); }
  void join(const Gate::Closed& closed, AddressRange splintered);
  void open_all(const Gate::Closed& closed) { protection_.open_all(closed); }

  // For --self-check. The hashes go into the next job.
  void hash_pages(const Gate::Closed& closed);
  // The job borrows what it is given until the next survey.
  void describe(const Gate::Closed& closed, snapshot::Job& job) const;
  // Call after protect_all(), once the child has `forked`.
  void begin_epoch(const Gate::Closed& closed, const PageBitmap& forked);

  // On the recorder's thread, while there is no child. Returns whether it found any work.
  bool prefault_some() { return prefaulter_.prefault_some(); }

 private:
  const hotspot::HeapSurvey& heap_;
  PageProtection& protection_;
  DirtyPages& dirty_;
  snapshot::LeftOut& left_out_;
  NewbornHeap newborn_heap_;
  std::vector<AddressRange> newborn_;
  PagePrefaulter prefaulter_{heap_.reserved()};
  std::vector<format::Space> spaces_;
  std::vector<format::Gap> gaps_;
  std::vector<uint64_t> hashes_;
};

}  // namespace heapreel::preload
