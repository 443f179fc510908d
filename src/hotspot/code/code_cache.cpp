#include "hotspot/code/code_cache.h"

#include <algorithm>

#include "hotspot/compressed_stream.h"

namespace heapreel::hotspot {
namespace {

constexpr uint32_t kMaxCodeHeaps = 8;
constexpr uint8_t kFreeSegment = 0xff;
constexpr int kMaxSegmentHops = 1 << 16;
constexpr uint8_t kTopLevel = 4;
constexpr uint64_t kCallSize = 5;

}  // namespace

CodeCache::CodeCache(const VmStructs& vm) : vm_(vm), memory_(vm.memory()) {
  if (const auto only_heap = vm.find("CodeCache::_heap")) {
    add_heap(memory_.pointer(Address(*only_heap)));
  } else {
    const Address list = memory_.pointer(vm.address("CodeCache::_heaps"));
    const auto count =
        memory_.load_or_zero<uint32_t>(list + vm.get("GrowableArrayBase::_len|GenericGrowableArray::_len"));
    const Address items = memory_.pointer(list + vm.get("GrowableArray<int>::_data"));
    for (uint32_t index = 0; index < std::min(count, kMaxCodeHeaps); ++index) {
      add_heap(memory_.pointer(items + index * kWordSize));
    }
  }
  const Address queue = memory_.pointer(vm.address("AbstractInterpreter::_code"));
  interpreter_.begin = memory_.pointer(queue + vm.get("StubQueue::_stub_buffer"));
  interpreter_.end = interpreter_.begin + memory_.load_or_zero<uint32_t>(queue + vm.get("StubQueue::_buffer_limit"));
}

void CodeCache::add_heap(Address heap) {
  const Address space = heap + vm_.get("CodeHeap::_memory");
  const uint64_t low = vm_.get("VirtualSpace::_low_boundary");
  heaps_.push_back({{memory_.pointer(space + low), memory_.pointer(space + vm_.get("VirtualSpace::_high_boundary"))},
                    memory_.pointer(heap + vm_.get("CodeHeap::_segmap") + low),
                    memory_.load_or_zero<uint32_t>(heap + vm_.get("CodeHeap::_log2_segment_size")) % 32});
  bounds_ = {std::min(bounds_.begin, heaps_.back().range.begin), std::max(bounds_.end, heaps_.back().range.end)};
}

bool CodeCache::contains(Address pc) const {
  return std::any_of(heaps_.begin(), heaps_.end(), [&](const CodeHeap& heap) { return heap.range.contains(pc); });
}

std::optional<Blob> CodeCache::find(Address pc) const {
  const auto heap =
      std::find_if(heaps_.begin(), heaps_.end(), [&](const CodeHeap& each) { return each.range.contains(pc); });
  if (heap == heaps_.end()) return std::nullopt;

  // Each segment's entry is a distance back towards its block's first segment, whose own entry is 0.
  uint64_t segment = (pc - heap->range.begin) >> heap->segment_shift;
  for (int hops = 0;; ++hops) {
    const uint8_t distance = memory_.load<uint8_t>(heap->segment_map + segment).value_or(kFreeSegment);
    if (distance == 0) break;
    if (distance == kFreeSegment || distance > segment || hops == kMaxSegmentHops) return std::nullopt;
    segment -= distance;
  }
  const Address block = heap->range.begin + (segment << heap->segment_shift);
  if (memory_.load_or_zero<uint8_t>(block + block_used_) == 0) return std::nullopt;

  const Address blob = block + block_size_;
  const auto name_start = memory_.load_or_zero<std::array<char, 8>>(memory_.pointer(blob + name_));
  const std::string_view name(name_start.data(), name_start.size());
  const Blob::Kind kind = name.starts_with("nmethod") ? Blob::Kind::kMethod
                          : name == "native n"        ? Blob::Kind::kNativeWrapper
                          : name == "Safepoin"        ? Blob::Kind::kSafepointHandler
                                                      : Blob::Kind::kStub;
  Blob found{blob, kind, std::max(0, memory_.load_or_zero<int32_t>(blob + frame_size_)) * kWordSize};
  if (kind == Blob::Kind::kMethod) found.compiler = compiler_of(found);
  return found;
}

void CodeCache::for_each_blob(FunctionRef<bool(const Blob&)> visit) const {
  for (const CodeHeap& heap : heaps_) {
    for (uint64_t segment = 0; memory_.load<uint8_t>(heap.segment_map + segment) == 0;) {
      const Address block = heap.range.begin + (segment << heap.segment_shift);
      const auto length = memory_.load_or_zero<uint32_t>(block + block_length_);
      if (length == 0 || !heap.range.contains(block)) break;
      if (const auto blob = find(block); blob && !visit(*blob)) return;
      segment += length;
    }
  }
}

void CodeCache::note_code_without_positions() const {
  const auto last_id = [&] {
    uint32_t last = 0;
    for_each_blob([&](const Blob& blob) {
      if (blob.kind == Blob::Kind::kMethod) last = std::max(last, compile_id(blob));
      return true;
    });
    return last;
  };
  // A blob that is being made has any number.
  last_id_without_positions_ = std::min(last_id(), last_id());
}

Address CodeCache::handler(const Blob& blob, std::optional<uint64_t> field) const {
  if (!field) return {};
  return handlers_are_pointers_ ? memory_.pointer(blob.address + *field) : section(blob, blob.address, *field);
}

// The VM does not export a method's compiler. C2 puts the deoptimisation handler among the stubs, and JVMCI before
// them.
Blob::Compiler CodeCache::compiler_of(const Blob& blob) const {
  if (memory_.load_or_zero<uint8_t>(blob.address + level_) != kTopLevel) return Blob::Compiler::kC1;
  return handler(blob, deopt_handler_) >= section(blob, blob.address, stubs_) ? Blob::Compiler::kC2
                                                                              : Blob::Compiler::kOther;
}

format::Tier CodeCache::tier(const Blob& blob) const {
  if (blob.kind == Blob::Kind::kNativeWrapper) return format::Tier::kNative;
  return blob.compiler == Blob::Compiler::kC1 ? format::Tier::kC1 : format::Tier::kC2;
}

Address CodeCache::code_begin(const Blob& blob) const {
  return code_pointer_ ? memory_.pointer(blob.address + *code_pointer_) : section(blob, blob.address, code_offset_);
}

bool CodeCache::is_redirected(const Blob& blob, Address pc) const {
  // C1's and C2's handlers lie among the stubs, where no call returns otherwise. JVMCI's is a call within the code.
  const auto is_in = [&](Address start) { return pc == start || pc == start + kCallSize; };
  return blob.compiler == Blob::Compiler::kOther
             ? is_in(handler(blob, deopt_handler_)) || is_in(handler(blob, handle_deopt_handler_))
             : pc > section(blob, blob.address, stubs_);
}

Address CodeCache::original_pc(const Blob& blob, Address pc, Address sp) const {
  return is_redirected(blob, pc) ? memory_.pointer(sp + original_pc_offset(blob)) : pc;
}

AddressRange CodeCache::points(const Blob& blob) const {
  const Address base = immutable_data_ ? memory_.pointer(blob.address + *immutable_data_) : blob.address;
  return {section(blob, base, points_), section(blob, base, points_end_)};
}

bool CodeCache::has_point_table(const Blob& blob) const {
  const AddressRange all = points(blob);
  return !all.empty() && all.size() % sizeof(DebugPoint) == 0 && memory_.load<int32_t>(all.begin) == -1;
}

void CodeCache::for_each_point(const Blob& blob, FunctionRef<void(const DebugPoint&)> visit) const {
  const AddressRange all = points(blob);
  for (Address at = all.begin; at < all.end; at += sizeof(DebugPoint)) visit(memory_.load_or_zero<DebugPoint>(at));
}

std::optional<DebugPoint> CodeCache::find_point(const Blob& blob, int64_t pc_offset, uint64_t steps_back) const {
  const auto [points, end] = this->points(blob);
  uint64_t low = 0;
  for (uint64_t high = end > points ? (end - points) / sizeof(DebugPoint) : 0; low < high;) {
    const uint64_t middle = (low + high) / 2;
    if (memory_.load_or_zero<int32_t>(points + middle * sizeof(DebugPoint)) < pc_offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const Address found = points + (low - steps_back) * sizeof(DebugPoint);
  const auto point = found >= points && found < end ? memory_.load<DebugPoint>(found) : std::nullopt;
  return point && point->scope != 0 ? point : std::nullopt;
}

std::optional<DebugPoint> CodeCache::point_from(const Blob& blob, Address pc) const {
  return find_point(blob, static_cast<int64_t>(pc - code_begin(blob)), 0);
}

std::optional<DebugPoint> CodeCache::point_before(const Blob& blob, const DebugPoint& point) const {
  return find_point(blob, point.pc_offset, 1);
}

bool CodeCache::may_follow_call(const Blob& blob, const DebugPoint& point) const {
  constexpr uint8_t kCall = 0xe8;
  const Address pc = code_begin(blob) + point.pc_offset;
  return memory_.load_or_zero<uint8_t>(pc - 5) == kCall && contains(pc + memory_.load_or_zero<int32_t>(pc - 4));
}

Address CodeCache::metadata_at(const Blob& blob, uint32_t index) const {
  return memory_.pointer(metadata_table(blob) + index * kWordSize - kWordSize);
}

void CodeCache::for_each_method_depended_on(const Blob& blob, FunctionRef<void(Address method)> visit) const {
  // Dependencies come in the order of their kinds, of which this is the first.
  constexpr uint8_t kEvolvingMethod = 1;
  CompressedStream stream(vm_, immutable_data_ ? memory_.pointer(blob.address + *immutable_data_)
                                               : section(blob, blob.address, points_end_));
  while (stream.byte() == kEvolvingMethod) visit(metadata_at(blob, stream.number()));
}

Address CodeCache::scope_data(const Blob& blob) const {
  if (scope_pointer_) return memory_.pointer(blob.address + *scope_pointer_);
  return section(blob, immutable_data_ ? memory_.pointer(blob.address + *immutable_data_) : blob.address,
                 scope_offset_);
}

Address CodeCache::metadata_table(const Blob& blob) const {
  // A short offset counts from the table of objects, which the metadata follows.
  if (metadata_is_short_)
    return section(blob, blob.address, objects_) + memory_.load_or_zero<uint16_t>(blob.address + metadata_);
  return section(blob, mutable_data_ ? memory_.pointer(blob.address + *mutable_data_) : blob.address, metadata_);
}

std::optional<Scope> CodeCache::scope(const Blob& blob, uint32_t offset) const {
  CompressedStream stream(vm_, scope_data(blob) + offset);
  const Scope scope{.caller = stream.number(),
                    .method = metadata_at(blob, stream.number()),
                    .bci = static_cast<int32_t>(stream.number() - 1),
                    .locals = stream.number(),
                    .expressions = stream.number()};
  // A caller's scope is always written before its callee's.
  return stream.ok() && scope.method && scope.caller < offset ? std::optional(scope) : std::nullopt;
}

bool CodeCache::is_sound(const Blob& blob, const DebugPoint& point) const {
  std::optional<Scope> outermost = scope(blob, point.scope);
  while (outermost && outermost->caller != 0) outermost = scope(blob, outermost->caller);
  return outermost && outermost->method == method(blob);
}

Address CodeCache::constant_object(const Blob& blob, uint32_t index) const {
  return index == 0 ? Address() : memory_.pointer(section(blob, blob.address, objects_) + (index - 1) * kWordSize);
}

}  // namespace heapreel::hotspot
