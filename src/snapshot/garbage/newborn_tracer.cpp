#include "snapshot/garbage/newborn_tracer.h"

#include "base/covering.h"
#include "base/ranges.h"
#include "memory/live_memory.h"

namespace heapreel::snapshot {
namespace {

using hotspot::Shape;

constexpr uint64_t kPrefetchDistance = 2048;
constexpr size_t kBlockSize = 128;
constexpr size_t kBitmaps = 3;

AddressRange pages_around(std::span<const AddressRange> ranges) {
  return {ranges.front().begin.page_floor(), ranges.back().end.page_ceiling()};
}

const char* bytes_at(Address address) {
  return static_cast<const char*>(memory::as_pointer(address));
}

template <class Word>
[[gnu::always_inline]] inline Word word_at(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Gives the first block in which a word is less than `span` above `lowest`, or else the first that is not whole.
template <class Word>
[[gnu::target("avx2")]] const char* skip_blocks(const char* next, const char* end, Word lowest, Word span) {
  constexpr size_t kVectorSize = 32;
  using Words [[gnu::vector_size(kVectorSize)]] = Word;
  for (; end - next >= static_cast<ptrdiff_t>(kBlockSize); next += kBlockSize) {
    Words hits{};
#pragma GCC unroll 4
    for (size_t offset = 0; offset < kBlockSize; offset += kVectorSize) {
      Words words;
      std::memcpy(&words, next + offset, sizeof words);
      hits |= words - lowest < span;
    }
    std::array<uint64_t, kVectorSize / kWordSize> parts;
    std::memcpy(parts.data(), &hits, sizeof hits);
    if ((parts[0] | parts[1] | parts[2] | parts[3]) != 0) break;
  }
  return next;
}

template <class Word>
void for_each_word_within(std::span<const char> bytes, Word lowest, Word span, const auto& visit) {
  const char* const end = bytes.data() + bytes.size() / sizeof(Word) * sizeof(Word);
  for (const char* next = bytes.data(); next < end;) {
    if (end - next >= static_cast<ptrdiff_t>(kBlockSize) && __builtin_cpu_supports("avx2"))
      next = skip_blocks(next, end, lowest, span);
    for (const char* const block_end = next + std::min<size_t>(kBlockSize, end - next); next < block_end;
         next += sizeof(Word)) {
      if (const auto word = word_at<Word>(next); word - lowest < span) visit(word);
    }
  }
}

}  // namespace

size_t NewbornTracer::storage_size(std::span<const AddressRange> ranges) {
  // No word waits twice.
  const size_t words = total_size(ranges) / kWordSize;
  return kBitmaps * WordBitmap::storage_size(pages_around(ranges)) + words * sizeof(AddressRange);
}

NewbornTracer::NewbornTracer(const hotspot::ObjectModel& model, ShapeOf shape_of, std::span<const AddressRange> ranges,
                             void* storage)
    : model_(model),
      shape_of_(shape_of),
      ranges_(ranges),
      pages_(pages_around(ranges)),
      roots_(pages_.begin, storage),
      starts_(pages_.begin, static_cast<char*>(storage) + WordBitmap::storage_size(pages_)),
      unreached_(pages_.begin, static_cast<char*>(storage) + 2 * WordBitmap::storage_size(pages_)),
      first_waiting_(static_cast<AddressRange*>(storage) +
                     kBitmaps * WordBitmap::storage_size(pages_) / sizeof(AddressRange)) {}

inline Shape NewbornTracer::shape_at(Address object) {
  const Address klass = model_.klass_at(bytes_at(object));
  KnownClass& known = classes_[(klass.value >> 3 ^ klass.value >> 11) % classes_.size()];
  if (known.klass != klass) known = {klass, shape_of_(klass)};
  return known.shape;
}

// 0 unless it ends by `limit`.
inline uint64_t NewbornTracer::size_at(Address object, Shape shape, Address limit) const {
  if (shape.base_size < model_.header_size() || shape.base_size > limit - object) return 0;
  uint64_t size = model_.size_at(bytes_at(object), shape);
  if (size == 0) size = model_.measure(memory::LiveMemory(), object, shape).size;
  return size <= limit - object ? size : 0;
}

// Returns where they end.
Address NewbornTracer::find_objects(AddressRange range) {
  Address object = range.begin;
  while (range.end - object >= model_.header_size()) {
    __builtin_prefetch(bytes_at(object + kPrefetchDistance));
    const uint64_t size = size_at(object, shape_at(object), range.end);
    if (size == 0) break;
    starts_.set(object);
    object += size;
  }
  return object;
}

inline void NewbornTracer::note_reference(Address target) {
  if (!unreached_.test(target)) return;
  if (!starts_.test(target)) return note_inner_reference(target);
  unreached_.clear(target);
  __builtin_prefetch(bytes_at(target));
  *next_waiting_++ = {target, target};
}

// Mostly a number or a stale pointer. But a block that was handed to a thread and not yet cleared can lead the walk
// astray, past true objects. So whatever looks like one is kept, with all that the walk took to be around it.
void NewbornTracer::note_inner_reference(Address target) {
  if (!model_.is_sound(word_at<uint64_t>(bytes_at(target)))) return;
  const Address limit = covering(ranges_, target, std::identity())->end;
  const uint64_t size = limit - target >= model_.header_size() ? size_at(target, shape_at(target), limit) : 0;
  if (size == 0) return;
  const AddressRange around{starts_.find_last_set(target), starts_.find(true, {target + size, limit})};
  unreached_.clear(around);
  *next_waiting_++ = around;
}

void NewbornTracer::for_each_target(std::span<const char> bytes, Holds holds, const auto& visit) const {
  const auto visit_aligned = [&](Address target) {
    if (target.value % kWordSize == 0) visit(target);
  };
  const format::ObjectLayout& layout = model_.layout();
  if (layout.compressed_oops && (holds == Holds::kFields || holds == Holds::kAnything)) {
    // 0 is null, and the span may not wrap.
    const uint64_t lowest = std::max<uint64_t>((pages_.begin - layout.oop_base) >> layout.oop_shift, 1);
    const uint64_t span = ((pages_.end - layout.oop_base) >> layout.oop_shift) - lowest;
    for_each_word_within<uint32_t>(bytes, lowest, span,
                                   [&](uint32_t narrow) { visit_aligned(model_.decompress(narrow)); });
    if (holds == Holds::kFields) return;
  }
  for (size_t offset = 0; offset < std::min(holds == Holds::kCode ? kWordSize : 1, bytes.size()); ++offset) {
    for_each_word_within<uint64_t>(bytes.subspan(offset), pages_.begin.value, pages_.size(),
                                   [&](uint64_t address) { visit_aligned(Address(address)); });
  }
}

void NewbornTracer::scan(AddressRange range, Holds holds) {
  for_each_target({bytes_at(range.begin), range.size()}, holds, [&](Address target) { note_reference(target); });
}

void NewbornTracer::visit_waiting() {
  while (next_waiting_ != first_waiting_) {
    const AddressRange waiting = *--next_waiting_;
    if (!waiting.empty()) {
      scan(waiting, Holds::kAnything);
      continue;
    }
    const Address object = waiting.begin;
    const Shape shape = shape_at(object);
    const Address end = object + size_at(object, shape, pages_.end);
    unreached_.clear({object, end});
    if (shape.kind == Shape::Kind::kStackChunk) {
      scan({object, end}, Holds::kAnything);
    } else if (!shape.is_array() || shape.is_reference_array()) {
      scan({object + kWordSize, end}, Holds::kFields);
    }
  }
}

void NewbornTracer::add_roots(std::span<const char> bytes, Holds holds) {
  for_each_target(bytes, holds, [&](Address target) { roots_.set(target); });
}

const WordBitmap& NewbornTracer::find_unreached(FunctionRef<void()> show_progress) {
  for (const AddressRange range : ranges_) {
    show_progress();
    const Address end = find_objects(range);
    unreached_.set({range.begin, end});
    // Bytes that are no object may be the very damage that the user is looking for, and objects may follow them.
    if (end < range.end) *next_waiting_++ = {end, range.end};
  }
  for (const AddressRange range : ranges_) {
    show_progress();
    for (Address root = range.begin; (root = roots_.find(true, {root, range.end})) < range.end; root += kWordSize)
      note_reference(root);
    visit_waiting();
  }
  return unreached_;
}

}  // namespace heapreel::snapshot
