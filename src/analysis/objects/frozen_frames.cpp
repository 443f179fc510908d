#include "analysis/objects/frozen_frames.h"

#include <set>

namespace heapreel::analysis {

using format::ScalarValue;

// A chunk holds frames as a stack did, but with links between them as distances in words.
class FrozenFrames::Walk {
 public:
  Walk(FrozenFrames& owner, const hotspot::Object& chunk, std::vector<StackFrame>& frames,
       std::vector<FrameSlots>& slots)
      : owner_(owner), reader_(owner.state_.objects()), chunk_(chunk), frames_(frames), slots_(slots) {}

  bool run() {
    constexpr size_t kMostFrames = 16384;
    while (sp_ < end_) {
      const Address before = sp_;
      const Site* const site = owner_.site_at(Address(word(sp_ - kWordSize)));
      if (site == nullptr || frames_.size() >= kMostFrames) return false;
      if (!(site->frame_size == 0 ? step_interpreted() : step_compiled(*site)) || sp_ <= before) return false;
    }
    return true;
  }

 private:
  uint64_t word(Address address) const { return reader_.memory().load_or_zero<uint64_t>(address); }
  Address linked_from(Address base, Address slot) const { return base + word(slot) * kWordSize; }
  int64_t field(std::string_view name) const { return reader_.integer_field(chunk_, name); }

  // The first collection that meets a chunk compresses its references, and marks them in a bitmap.
  bool is_marked(Address slot) const {
    const uint64_t bit = (slot - stack_) / reader_.size_of(hotspot::Type::kReference);
    return (reader_.memory().load_or_zero<uint8_t>(stack_ + field("size") * kWordSize + bit / 8) >> bit % 8 & 1) != 0;
  }

  ScalarValue reference_at(Address slot, bool is_narrow) const {
    if (has_bitmap_ && !is_marked(slot)) return {};
    const uint64_t bits = is_narrow || has_bitmap_
                              ? reader_.read({slot, hotspot::Type::kReference}).value_or(hotspot::Value{}).bits
                              : word(slot);
    return {ScalarValue::Kind::kReference, bits == reader_.layout().oop_base.value ? 0 : bits};
  }

  ScalarValue compiled_value(const Site& site, ScalarValue place) const {
    using Kind = ScalarValue::Kind;
    const Address slot = place.value == ScalarValue::kInSavedRbp ? sp_ - 2 * kWordSize : own_sp_ + place.value;
    if (place.kind == Kind::kBitsAt) return {Kind::kBits, word(slot)};
    if (place.kind == Kind::kReferenceAt || place.kind == Kind::kNarrowReferenceAt)
      return reference_at(slot, place.kind == Kind::kNarrowReferenceAt);
    // A constant of the code may have moved since it was described.
    const bool holds = place.kind != Kind::kReference || place.value == 0 || site.epoch->addresses_hold;
    return holds ? place : ScalarValue{};
  }

  // Gives the slots of the frames that it adds.
  std::span<FrameSlots> add_frames(const Site& site) {
    const size_t first = slots_.size();
    for (StackFrame& frame : site.epoch->frames.resolve(site.frames)) {
      slots_.push_back({site.epoch->variables.at(format::item_at<uint64_t>(site.frames, slots_.size() - first)),
                        frame.tier == format::Tier::kInterpreted});
      frames_.push_back(std::move(frame));
    }
    const std::span added = std::span(slots_).subspan(first);
    format::for_each<format::Locals>(site.locals_records, [&](const format::Locals& locals) {
      if (static_cast<size_t>(locals.depth) < added.size()) added[locals.depth].take(locals);
    });
    return added;
  }

  bool step_compiled(const Site& entry) {
    const Site* const site =
        entry.original_pc < 0 ? &entry : owner_.site_at(Address(word(own_sp_ + entry.original_pc)));
    if (site == nullptr) return false;
    for (FrameSlots& frame : add_frames(*site)) {
      for (ScalarValue& value : frame.values) value = compiled_value(*site, value);
    }
    own_sp_ = sp_ = own_sp_ + site->frame_size;
    if (sp_ + 2 * kWordSize >= end_) sp_ = end_;
    return true;
  }

  bool step_interpreted() {
    const Address fp = linked_from(sp_ - 2 * kWordSize, sp_ - 2 * kWordSize);
    if (fp <= sp_ || fp >= end_) return false;
    const Address bcp(word(fp - (release_.frames.locals + 1) * kWordSize));
    // A native method has no bytecodes to point to.
    const Site* const site = owner_.site_at(bcp ? bcp : Address(word(fp - release_.frames.method * kWordSize)));
    const Address locals = linked_from(fp, fp - release_.frames.locals * kWordSize);
    if (site == nullptr || site->frames.empty() || !chunk_.range().contains(locals)) return false;
    for (FrameSlots& frame : add_frames(*site)) {
      for (Address slot = locals; slot > fp + kWordSize && frame.values.size() < format::kMaxLocalSlots;
           slot = slot - kWordSize) {
        frame.values.push_back(has_bitmap_ && is_marked(slot) ? reference_at(slot, false)
                                                              : ScalarValue{ScalarValue::Kind::kWord, word(slot)});
      }
    }
    own_sp_ = linked_from(fp, fp - release_.frames.sender_sp * kWordSize);
    sp_ = locals + kWordSize >= end_ ? end_ : fp + 2 * kWordSize;
    return true;
  }

  FrozenFrames& owner_;
  const hotspot::ObjectReader& reader_;
  const hotspot::Object& chunk_;
  std::vector<StackFrame>& frames_;
  std::vector<FrameSlots>& slots_;
  const hotspot::Release release_ = hotspot::Release::of(reader_.layout().jdk_major);
  const bool has_bitmap_ = (field("flags") & release_.objects.chunk_has_bitmap) != 0;
  const Address stack_ = chunk_.address + chunk_.type->base_size;
  const Address end_ = std::min(
      chunk_.range().end,
      stack_ + (chunk_.type->instance_field("bottom") != nullptr ? field("bottom") : field("size") - field("argsize")) *
                   kWordSize);
  Address sp_ = stack_ + static_cast<uint32_t>(field("sp")) * kWordSize;
  Address own_sp_ = sp_;  // Before an interpreted callee took room for its locals.
};

FrozenFrames::FrozenFrames(const State& state) : state_(state) {
  if (state.timeline()) unread_epoch_ = state.epoch();
}

const FrozenFrames::Site* FrozenFrames::site_at(Address place) {
  while (!sites_.contains(place) && unread_epoch_) {
    const format::Recording& recording = state_.timeline()->recording();
    const format::IndexEntry& entry = recording.entry(*unread_epoch_);
    const EpochSites& epoch = epochs_.emplace_back(recording.stream(entry.epoch, format::Stream::kFrozenSites),
                                                   entry.collections == recording.entry(state_.epoch()).collections);
    format::for_each<format::FrozenSite>(epoch.records, [&](const auto& site) {
      sites_.emplace(site.place, Site{site, &epoch});
    });
    unread_epoch_ = entry.has(format::IndexEntry::kBase) ? std::nullopt : std::optional(entry.epoch - 1);
  }
  const auto found = sites_.find(place);
  return found != sites_.end() ? &found->second : nullptr;
}

std::vector<hotspot::Object> FrozenFrames::chunks_of(const hotspot::Object& thread) const {
  const hotspot::ObjectReader& reader = state_.objects();
  std::vector<hotspot::Object> chunks;
  const auto continuation = reader.object_field(thread, "cont");
  if (!continuation || reader.integer_field(*continuation, "done") != 0) return chunks;
  std::set<Address> seen;
  for (auto chunk = reader.object_field(*continuation, "tail"); chunk && seen.insert(chunk->address).second;
       chunk = reader.object_field(*chunk, "parent")) {
    chunks.push_back(*chunk);
  }
  return chunks;
}

bool FrozenFrames::walk(const hotspot::Object& chunk, std::vector<StackFrame>& frames, std::vector<FrameSlots>& slots) {
  return Walk(*this, chunk, frames, slots).run();
}

}  // namespace heapreel::analysis
