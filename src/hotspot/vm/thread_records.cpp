#include "hotspot/vm/thread_records.h"

#include <algorithm>

#include "base/covering.h"
#include "hotspot/stacks/frame_values.h"

namespace heapreel::hotspot {
namespace {

using format::RootKind;
using format::ScalarValue;
using format::StackStatus;

constexpr uint64_t kMaxStackScan = 1 << 30;

}  // namespace

void ThreadRecords::add_word(Address word, int32_t frame_depth, int32_t slot) {
  if (word.value % kWordSize == 0 && covering(spaces_, word) != nullptr) {
    sink_.put(format::Root{RootKind::kConservative, word, thread_.object, frame_depth, slot});
  }
}

void ThreadRecords::scan(AddressRange words, int32_t frame_depth) {
  if (roots_ != Roots::kFromStacks || !words.begin || words.size() > kMaxStackScan) return;
  for (Address slot = words.begin; slot < words.end; slot += kWordSize) {
    const Address word = vm_.structs.memory().pointer(slot);
    add_word(word, frame_depth, -1);
    // Without the frames' own account of their values, compressed references must be guessed at too.
    if (trusts_values() || !vm_.layout.compressed_oops) continue;
    for (const uint64_t half : {word.value & 0xffffffff, word.value >> 32})
      add_word(vm_.model.decompress(half), frame_depth, -1);
  }
  scanned_ = std::max(scanned_, words.end);
}

void ThreadRecords::add_interpreted_locals(const JavaFrame& frame) {
  scan({scanned_, frame.fp}, depth());
  const Address first = vm_.stacks.interpreted_locals(frame);
  const uint32_t count = vm_.metadata.max_locals(frame.method);
  if (roots_ != Roots::kFromStacks || count == 0) return;
  // Which slots hold live references is known only by analysing the bytecodes, so these stay conservative.
  for (uint32_t slot = 0; slot < count; ++slot) {
    add_word(vm_.structs.memory().pointer(first - slot * kWordSize), depth(), static_cast<int32_t>(slot));
  }
  scanned_ = std::max(scanned_, first + kWordSize);
}

void ThreadRecords::add_compiled_values(const JavaFrame& frame) {
  if (roots_ == Roots::kListedByVm && vm_.structs.release().debug.has_escape_barrier) return;
  const FrameValues values(vm_.structs, vm_.code, vm_.model, frame, FrameValues::Stack::kLive);
  const auto add_reference = [&](int32_t slot, ScalarValue value) {
    if (value.kind == ScalarValue::Kind::kReference && value.value != 0) {
      sink_.put(format::Root{RootKind::kStackLocal, Address(value.value), thread_.object, depth(), slot});
    }
  };
  // An object held by another comes after it, with no slot. `path` holds the holders' ids, to cut cycles.
  std::array<uint64_t, 4> path{};
  const auto add_object = [&](const auto& self, int32_t slot, uint64_t wanted, size_t nesting) -> void {
    if (nesting == path.size() || std::count(path.begin(), path.begin() + nesting, wanted) > 0) return;
    path[nesting] = wanted;
    values.for_each_object([&](uint32_t id, Address mirror, std::span<const ScalarValue> fields) {
      if (id != wanted) return;
      sink_.put(format::ScalarObject{thread_.object, depth(), slot, id, mirror, format::as_bytes(fields)});
      for (const ScalarValue& field : fields) {
        add_reference(-1, field);
        if (field.kind == ScalarValue::Kind::kScalarObject) self(self, -1, field.value, nesting + 1);
      }
    });
  };
  values.for_each_value([&](int32_t slot, ScalarValue value) {
    if (roots_ == Roots::kFromStacks) add_reference(slot, value);
    if (value.kind == ScalarValue::Kind::kScalarObject) add_object(add_object, slot, value.value, 0);
  });
}

bool ThreadRecords::enters_virtual_thread(const JavaFrame& frame) const {
  if (!thread_.carrier || frame.tier != format::Tier::kNative) return false;
  std::array<char, 256> buffer;
  NameBuffer names(buffer);
  return vm_.metadata.describe(frame.method, -1, names).method == "enterSpecial";
}

bool ThreadRecords::add_frame(const JavaFrame& frame) {
  if (frame_count_ == frames_.size()) return false;
  frames_[frame_count_++] = describer_.key_for(frame);
  if (auto locals = describer_.locals_of(frame, FrameValues::Stack::kLive)) {
    locals->thread = thread_.object;
    locals->depth = depth();
    sink_.put(*locals);
  }
  if (!frame.blob.address) {
    add_interpreted_locals(frame);
  } else {
    if (frame.at_safepoint && trusts_values()) add_compiled_values(frame);
    // Spill slots belong to no one method of those that were inlined together.
    if (frame.sp != last_sp_) scan({scanned_, frame.sp + frame.blob.frame_size}, -1);
  }
  last_sp_ = frame.sp;

  if (enters_virtual_thread(frame)) {
    end_thread(StackStatus::kComplete);
    thread_.object = std::exchange(thread_.carrier, Address());
  }
  return true;
}

void ThreadRecords::end_thread(StackStatus status) {
  thread_.stack_status = status;
  thread_.frames = format::as_bytes(std::span(frames_).first(frame_count_));
  sink_.put(thread_);
  if (roots_ == Roots::kFromStacks) sink_.put(format::Root{RootKind::kThread, thread_.object, thread_.object});
  frame_count_ = 0;
}

void ThreadRecords::write(Address thread, const Interrupted* interrupted) {
  const Address object = vm_.threads.object(thread);
  if (!object) return;
  const Address mounted = vm_.threads.mounted_object(thread);
  thread_ = {.object = mounted ? mounted : object,
             .thread_id = vm_.threads.kernel_id(thread),
             .carrier = mounted ? object : Address()};

  const AddressRange stack = vm_.threads.stack(thread);
  const Address anchor = vm_.threads.anchor(thread).sp;
  scanned_ = interrupted != nullptr ? Address(interrupted->registers[format::kRsp]) : anchor;
  if (!stack.contains(scanned_)) scanned_ = anchor;
  last_sp_ = {};
  if (interrupted != nullptr && roots_ == Roots::kFromStacks) {
    for (const uint64_t word : interrupted->registers) add_word(Address(word), -1, -1);
  }

  StackStatus status = vm_.stacks.walk(thread, interrupted, [&](const JavaFrame& frame) { return add_frame(frame); });
  scan({scanned_, stack.end}, -1);
  if (thread_.carrier) {
    // The walk ended among the virtual thread's frames: its outer ones are frozen in the heap.
    end_thread(status == StackStatus::kComplete ? StackStatus::kTruncated : status);
    thread_.object = std::exchange(thread_.carrier, Address());
    status = StackStatus::kFailed;
  }
  end_thread(status);
}

}  // namespace heapreel::hotspot
