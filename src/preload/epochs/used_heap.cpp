#include "preload/epochs/used_heap.h"

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/hash.h"
#include "format/used_pages.h"
#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

[[noreturn]] void fail_to_protect() {
  throw Error(std::string("cannot protect the heap: ") + std::strerror(errno));
}

}  // namespace

void UsedHeap::survey(const Gate::Closed& closed) {
  survey_spaces(closed);
  heap_.gaps(spaces_, gaps_);
  dirty_.set_used(closed, spaces_, gaps_);
  protection_.follow_used(closed);
  prefaulter_.note_used(dirty_.used());
}

void UsedHeap::note_moves(const Gate::Closed& /*closed*/) {
  left_out_.expire();
  newborn_heap_.settle(spaces_, {});
}

void UsedHeap::note_untracked_moves(const Gate::Closed& /*closed*/) {
  left_out_.expire();
  newborn_heap_.lose_track();
}

std::span<const AddressRange> UsedHeap::choose_newborn(const Gate::Closed& /*closed*/, bool must_be_whole) {
  if (must_be_whole) left_out_.expire();
  return newborn_ = must_be_whole ? std::vector<AddressRange>() : newborn_heap_.ranges(spaces_, gaps_);
}

void UsedHeap::protect_all(const Gate::Closed& closed) {
  if (!protection_.protect_all_used(closed)) fail_to_protect();
}

void UsedHeap::protect_untouched(const Gate::Closed& closed) {
  if (!protection_.protect_untouched(closed)) fail_to_protect();
}

void UsedHeap::join(const Gate::Closed& closed, AddressRange splintered) {
  if (!protection_.join(closed, splintered)) fail_to_protect();
}

void UsedHeap::hash_pages(const Gate::Closed& /*closed*/) {
  hashes_.clear();
  format::for_each_used_run(spaces_, gaps_, [&](AddressRange run) {
    for (Address page = run.begin; page < run.end; page += kPageSize) {
      hashes_.push_back(hash_page(memory::as_pointer(page)));
    }
  });
}

void UsedHeap::describe(const Gate::Closed& /*closed*/, snapshot::Job& job) const {
  job.spaces = spaces_;
  job.gaps = gaps_;
  job.newborn = newborn_;
  job.used = &dirty_.used();
  job.shared = &protection_.trapped();
  job.self_check = hashes_;
  for (const format::Space& space : spaces_) job.entry.used_bytes += space.range.size();
  for (const format::Gap& gap : gaps_) job.entry.used_bytes -= gap.range.size();
}

void UsedHeap::begin_epoch(const Gate::Closed& closed, const PageBitmap& forked) {
  dirty_.begin_epoch(closed);
  newborn_heap_.settle(spaces_, gaps_);
  prefaulter_.note_forked(forked);
}

}  // namespace heapreel::preload
