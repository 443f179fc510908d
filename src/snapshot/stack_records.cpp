#include "snapshot/stack_records.h"

#include <algorithm>
#include <new>

#include "hotspot/vm/frozen_sites.h"
#include "hotspot/vm/thread_records.h"
#include "snapshot/garbage/child_memory.h"

namespace heapreel::snapshot {
namespace {

struct CandidatePage {
  Address address;
  const char* content;
};

void* room_for_records(const ChildSetup& setup) {
  return setup.workspace.last(stack_records_workspace_size()).data();
}

void save_roots(const ChildSetup& setup, format::EpochWriter& writer) {
  using Roots = hotspot::ThreadRecords::Roots;
  writer.select(format::Stream::kRoots);
  writer.append(setup.job.roots);
  const Roots roots = setup.job.entry.has(format::IndexEntry::kExactRoots) ? Roots::kListedByVm : Roots::kFromStacks;
  auto* const records = new (room_for_records(setup)) hotspot::ThreadRecords(setup.vm, setup.job.spaces, roots, writer);
  setup.vm.threads.for_each([&](Address thread) { records->write(thread, nullptr); });
}

void save_frozen_sites(const ChildSetup& setup, FunctionRef<void()> show_progress, format::EpochWriter& writer) {
  constexpr size_t kPagesPerProgress = 1 << 14;
  const size_t count = setup.candidates.count();
  auto* const room = static_cast<CandidatePage*>(map_in_child((count + 1) * sizeof(CandidatePage)));
  // Without its sites, a frame would be read by those of code that was there before.
  if (room == nullptr) _exit(ENOMEM);
  const std::span pages(room, count);
  size_t listed = 0;
  for_each_candidate(setup, [&](Address page, const char* content) { pages[listed++] = {page, content}; });
  const auto word_at = [&](Address address) -> uint64_t {
    const auto page = std::ranges::lower_bound(pages, address.page_floor(), {}, &CandidatePage::address);
    if (page == pages.end() || page->address != address.page_floor()) return 0;
    return format::item_at<uint64_t>({page->content, kPageSize}, (address - page->address) / kWordSize);
  };

  writer.select(format::Stream::kFrozenSites);
  auto* const sites = new (room_for_records(setup)) hotspot::FrozenSites(setup.vm, writer);
  for (size_t index = 0; index < count; ++index) {
    sites->search({pages[index].address, pages[index].address + kPageSize}, pages[index].content, word_at);
    if (index % kPagesPerProgress == 0) show_progress();
  }
}

}  // namespace

size_t stack_records_workspace_size() {
  return std::max(sizeof(hotspot::ThreadRecords), sizeof(hotspot::FrozenSites));
}

void save_stacks(const ChildSetup& setup, FunctionRef<void()> show_progress, format::EpochWriter& writer) {
  save_roots(setup, writer);
  if (hotspot::FrozenSites::are_needed(setup.vm)) save_frozen_sites(setup, show_progress, writer);
}

}  // namespace heapreel::snapshot
