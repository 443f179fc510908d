// A reference to an object can only have been written after its birth. So for objects born since the last state it lies
// in a page that has changed since, or outside the heap, and all of that is searched. Weak references and the VM's own
// tables therefore keep objects too.

#include "snapshot/garbage_search.h"

#include "base/ranges.h"
#include "snapshot/garbage/child_memory.h"
#include "snapshot/garbage/native_memory.h"
#include "snapshot/garbage/newborn_tracer.h"

namespace heapreel::snapshot {
namespace {

using Holds = NewbornTracer::Holds;

// Saving a page costs about as much as searching this many.
constexpr uint64_t kSearchedPerSaved = 12;
constexpr uint64_t kStepsPerProgress = 1024;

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

void search_older_objects(const ChildSetup& setup, std::span<const AddressRange> all_newborn, Holds holds,
                          NewbornTracer& tracer, FunctionRef<void()> note_page) {
  auto newborn = all_newborn.begin();
  for_each_candidate(setup, [&](Address page, const char* content) {
    const Address end = page + kPageSize;
    for (Address next = page; next < end;) {
      while (newborn != all_newborn.end() && newborn->end <= next) ++newborn;
      const AddressRange skipped = newborn != all_newborn.end() ? *newborn : AddressRange{end, end};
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

struct ClassShape {
  Address klass;
  hotspot::Shape shape;
};

template <class Item>
std::span<Item> take(char*& memory, size_t count) {
  return {reinterpret_cast<Item*>(std::exchange(memory, memory + count * sizeof(Item))), count};
}

// False if it never got as far as `release`.
bool search(const ChildSetup& setup, FunctionRef<void()> show_progress, FunctionRef<void(AddressRange)> release) {
  const ClassDeltas& classes = setup.shared.classes;
  const size_t affordable_pages = total_size(setup.job.newborn) / kPageSize * kSearchedPerSaved;
  auto* const room = static_cast<NativeRange*>(map_in_child(affordable_pages * sizeof(NativeRange)));
  if (room == nullptr || !classes.lists_all()) return false;
  const auto native = find_written_memory(setup.vm.heap.reserved(), {room, affordable_pages});
  const size_t size = setup.job.newborn.size_bytes() + classes.count() * sizeof(ClassShape) +
                      NewbornTracer::storage_size(setup.job.newborn);
  auto* storage = static_cast<char*>(native ? map_in_child(size) : nullptr);
  if (storage == nullptr || !put_copies_in_place(setup)) return false;

  const AddressRange own = {Address::of(storage), (Address::of(storage) + size).page_ceiling()};
  const std::span newborn = take<AddressRange>(storage, setup.job.newborn.size());
  std::ranges::copy(setup.job.newborn, newborn.begin());
  const std::span shapes = take<ClassShape>(storage, classes.count());
  for (size_t index = 0; index < shapes.size(); ++index)
    shapes[index] = {classes.klass_at(index), setup.objects.shape_of(classes.klass_at(index))};
  const auto shape_of = [&](Address klass) {
    const auto found = std::ranges::lower_bound(shapes, klass, {}, &ClassShape::klass);
    return found != shapes.end() && found->klass == klass ? found->shape : hotspot::Shape{};
  };
  uint64_t steps = 0;
  const auto note_step = [&] {
    if (++steps % kStepsPerProgress == 0) show_progress();
  };
  // The stacks of virtual threads hold whole addresses until a collection meets them.
  const Holds in_heap = setup.vm.layout.chunk_size_offset != 0 ? Holds::kAnything : Holds::kFields;

  NewbornTracer tracer(setup.vm.model, shape_of, newborn, storage);
  search_native_memory(*native, tracer, note_step);
  search_java_frames(setup.vm.threads, tracer);
  release(own);
  search_older_objects(setup, newborn, in_heap, tracer, note_step);
  const WordBitmap& garbage = tracer.find_unreached(note_step);
  for (const AddressRange range : newborn) setup.left_out.add(range, garbage);
  return true;
}

}  // namespace

void leave_out_garbage(const ChildSetup& setup, FunctionRef<void()> show_progress,
                       FunctionRef<void(AddressRange)> release) {
  if (setup.job.newborn.empty() || !search(setup, show_progress, release)) release({});
  setup.left_out.settle();
}

}  // namespace heapreel::snapshot
