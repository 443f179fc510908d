// A reference to an object can only have been written after its birth. So for objects born since the last state it lies
// in a page that has changed since, or outside the heap, and all of that is searched. Weak references and the VM's own
// tables therefore keep objects too.

#include "snapshot/garbage_search.h"

#include "snapshot/changed_pages.h"
#include "snapshot/garbage/child_memory.h"
#include "snapshot/garbage/native_memory.h"
#include "snapshot/garbage/newborn_tracer.h"

namespace heapreel::snapshot {
namespace {

using Holds = NewbornTracer::Holds;

// Saving a page costs about as much as searching this many.
constexpr uint64_t kSearchedPerSaved = 12;
constexpr uint64_t kPagesPerProgress = 4096;

std::span<const char> bytes_in(AddressRange range) {
  return {static_cast<const char*>(memory::as_pointer(range.begin)), range.size()};
}

// The first newborn range that reaches into the page or beyond.
auto first_from(std::span<const AddressRange> newborn, Address page) {
  return std::ranges::partition_point(newborn, [&](AddressRange range) { return range.end <= page; });
}

// The tracer reads objects at their own addresses.
bool put_copies_in_place(const ChildSetup& setup) {
  bool are_in_place = true;
  for_each_candidate(setup, [&](Address page, const char* content) {
    if (content == memory::as_pointer(page) || !are_in_place) return;
    const auto next = first_from(setup.job.newborn, page);
    if (next == setup.job.newborn.end() || next->begin >= page + kPageSize) return;
    void* const place = map_in_child(kPageSize, page);
    are_in_place = place != nullptr;
    if (are_in_place) std::memcpy(place, content, kPageSize);
  });
  return are_in_place;
}

void search_older_objects(const ChildSetup& setup, NewbornTracer& tracer, FunctionRef<void()> note_page) {
  // The stacks of virtual threads hold whole addresses until a collection meets them.
  const Holds holds = setup.vm.layout.chunk_size_offset != 0 ? Holds::kAnything : Holds::kFields;
  auto newborn = setup.job.newborn.begin();
  for_each_candidate(setup, [&](Address page, const char* content) {
    const Address end = page + kPageSize;
    for (Address next = page; next < end;) {
      while (newborn != setup.job.newborn.end() && newborn->end <= next) ++newborn;
      const AddressRange skipped = newborn != setup.job.newborn.end() ? *newborn : AddressRange{end, end};
      if (next < skipped.begin) tracer.add_roots({content + (next - page), std::min(skipped.begin, end) - next}, holds);
      next = skipped.end;
    }
    note_page();
  });
}

void search_native_memory(std::span<const NativeRange> ranges, NewbornTracer& tracer, FunctionRef<void()> note_page) {
  const memory::LiveMemory memory;
  for (const auto& [range, is_code] : ranges) {
    for (Address page = range.begin; page < range.end; page += kPageSize, note_page()) {
      // A guard page or a protection key can make even these unreadable.
      if (!memory.load<char>(page)) continue;
      const Address end = page + kPageSize;
      const bool may_straddle = is_code && end < range.end && memory.load<char>(end);
      tracer.add_roots(bytes_in({page, may_straddle ? end + (kWordSize - 1) : end}),
                       is_code ? Holds::kCode : Holds::kAddresses);
    }
  }
}

// Outside the heap, only the frames of compiled code hold compressed references that are listed nowhere else.
void search_java_frames(const hotspot::ThreadList& threads, NewbornTracer& tracer) {
  threads.for_each([&](Address thread) {
    const AddressRange stack = threads.stack(thread);
    const Address innermost = threads.anchor(thread).sp;
    if (!stack.contains(innermost)) return;
    std::array<char, kPageSize> copy;
    for (Address next = innermost; next < stack.end; next = next.page_floor() + kPageSize) {
      const size_t size = std::min(kPageSize - next.page_offset(), stack.end - next);
      if (memory::LiveMemory().read(next, copy.data(), size)) tracer.add_roots({copy.data(), size}, Holds::kAnything);
    }
  });
}

void search(const ChildSetup& setup, FunctionRef<void()> show_progress) {
  const std::span<const AddressRange> newborn = setup.job.newborn;
  uint64_t newborn_bytes = 0;
  for (const AddressRange range : newborn) newborn_bytes += range.size();
  const size_t affordable_pages = newborn_bytes / kPageSize * kSearchedPerSaved;
  auto* const room = static_cast<NativeRange*>(map_in_child(affordable_pages * sizeof(NativeRange)));
  if (room == nullptr || !setup.shared.classes.lists_all()) return;
  const auto native = find_written_memory(setup.vm.heap.reserved(), {room, affordable_pages});
  void* const storage = native ? map_in_child(NewbornTracer::storage_size(newborn)) : nullptr;
  if (storage == nullptr || !put_copies_in_place(setup)) return;

  const auto shape_of = [&](Address klass) {
    return setup.shared.classes.lists(klass) ? setup.objects.shape_of(klass) : hotspot::Shape{};
  };
  uint64_t pages = 0;
  const auto note_page = [&] {
    if (++pages % kPagesPerProgress == 0) show_progress();
  };
  NewbornTracer tracer(setup.vm.model, shape_of, newborn, storage);
  show_progress();
  search_native_memory(*native, tracer, note_page);
  search_java_frames(setup.vm.threads, tracer);
  search_older_objects(setup, tracer, note_page);
  for (const AddressRange range : newborn) setup.left_out.add(range, tracer.unreached());
}

}  // namespace

void leave_out_garbage(const ChildSetup& setup, FunctionRef<void()> show_progress) {
  if (setup.job.newborn.empty()) return;
  search(setup, show_progress);
  setup.left_out.settle();
}

}  // namespace heapreel::snapshot
