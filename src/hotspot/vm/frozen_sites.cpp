#include "hotspot/vm/frozen_sites.h"

#include <utility>

namespace heapreel::hotspot {

bool FrozenSites::are_needed(const Vm& vm) {
  const Release& release = vm.structs.release();
  return release.objects.has_stack_chunks && release.is_tested && vm.classes.find(kVirtualThreadContinuation);
}

bool FrozenSites::is_new(Address place) {
  return std::exchange(seen_[place.value % (seen_.size() - 1)], place) != place;
}

bool FrozenSites::add_frame(const JavaFrame& frame) {
  if (frame_count_ == keys_.size()) return false;
  if (auto locals = describer_.locals_of(frame, FrameValues::Stack::kFrozen)) {
    locals->depth = static_cast<int32_t>(frame_count_);
    locals_.put(*locals);
  }
  keys_[frame_count_++] = describer_.key_for(frame);
  return true;
}

void FrozenSites::finish(format::FrozenSite site) {
  site.frames = format::as_bytes(std::span(keys_.data(), frame_count_));
  site.locals_records = locals_.bytes();
  sink_.put(site);
}

void FrozenSites::describe_compiled(Address pc) {
  const std::optional<Blob> blob = vm_.code.find(pc);
  if (!blob || blob->frame_size == 0) return;
  format::FrozenSite site{pc, static_cast<uint32_t>(blob->frame_size)};
  if (blob->kind == Blob::Kind::kMethod && vm_.code.is_redirected(*blob, pc)) {
    site.original_pc = vm_.code.original_pc_offset(*blob);
  } else if (blob->kind == Blob::Kind::kMethod || blob->kind == Blob::Kind::kNativeWrapper) {
    if (!vm_.stacks.visit_call(*blob, pc, [&](const JavaFrame& frame) { return add_frame(frame); })) return;
  }
  finish(site);
}

void FrozenSites::describe_interpreted(Address fp, WordReader word_at) {
  const Release::Frames& slots = vm_.structs.release().frames;
  JavaFrame frame{.method = Address(word_at(fp - slots.method * kWordSize))};
  const Address bcp(word_at(fp - (slots.locals + 1) * kWordSize));
  if (!frame.method || (bcp && seen_[bcp.value % (seen_.size() - 1)] == bcp)) return;
  const std::optional<AddressRange> code = vm_.metadata.bytecodes(frame.method);
  if (!code || !(code->empty() || code->contains(bcp))) return;
  frame.tier = code->empty() ? format::Tier::kNative : format::Tier::kInterpreted;
  if (!code->empty()) frame.bci = static_cast<int32_t>(bcp - code->begin);
  const Address place = code->empty() ? frame.method : bcp;
  if (is_new(place) && add_frame(frame)) finish({place});
}

void FrozenSites::search(AddressRange range, const char* content, WordReader word_at) {
  const AddressRange code = vm_.code.bounds();
  for (uint64_t index = 0; index < range.size() / kWordSize; ++index) {
    const auto pc = format::item_at<Address>({content, range.size()}, index);
    if (pc - code.begin >= code.size()) continue;
    frame_count_ = 0;
    locals_.clear();
    if (!vm_.code.in_interpreter(pc)) {
      if (is_new(pc)) describe_compiled(pc);
      continue;
    }
    if (is_new(pc)) finish({pc});
    // The word before an interpreted frame's return address holds the distance to its fp, in words.
    const Address link = range.begin + index * kWordSize - kWordSize;
    describe_interpreted(link + word_at(link) * kWordSize, word_at);
  }
}

}  // namespace heapreel::hotspot
