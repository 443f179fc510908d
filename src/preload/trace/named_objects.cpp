#include "preload/trace/named_objects.h"

#include <algorithm>

#include "base/covering.h"
#include "preload/rewriting/handles.h"

namespace heapreel::preload {
namespace {

// The collector looks at each in every pause, which takes it about a millisecond for these.
constexpr size_t kWeakReferences = 1 << 18;

}  // namespace

NamedObjects::NamedObjects(const hotspot::Vm& vm)
    : heap_(vm.heap.reserved()),
      is_tested_release_(vm.structs.release().is_tested),
      word_memory_((heap_.size() / kWordSize / 64 / kWordsPerBlock + 1) * kWordsPerBlock * sizeof(uint64_t),
                   Mapping::Sharing::kBlankInChildren),
      block_memory_(word_memory_.as<uint64_t>().size() / kWordsPerBlock, Mapping::Sharing::kBlankInChildren) {}

void NamedObjects::make_references(JNIEnv* env) {
  // Nothing at start-up can show what another release does with a slot that it did not fill.
  if (!is_tested_release_ || !references_.empty()) return;
  has_emptied_references_ = false;
  jclass placeholder = env->FindClass("java/lang/Object");
  references_.reserve(kWeakReferences);
  while (references_.size() < kWeakReferences) {
    jweak reference = env->NewWeakGlobalRef(placeholder);
    if (reference == nullptr) break;
    references_.push_back(reference);
  }
  env->ExceptionClear();
  env->DeleteLocalRef(placeholder);
}

void NamedObjects::delete_references(JNIEnv* env) {
  for (jweak reference : std::exchange(references_, {})) env->DeleteWeakGlobalRef(reference);
}

void NamedObjects::for_each_word(FunctionRef<void(size_t, uint64_t&)> visit) {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block] == 0) continue;
    for (size_t index = block * kWordsPerBlock; index < (block + 1) * kWordsPerBlock; ++index) {
      if (words_[index] != 0) visit(index, words_[index]);
    }
  }
}

void NamedObjects::forget() {
  for_each_word([](size_t /*index*/, uint64_t& word) { word = 0; });
  std::ranges::fill(blocks_, 0);
}

void NamedObjects::note_state() {
  size_t count = 0;
  for_each_word([&](size_t /*index*/, uint64_t& word) { count += std::popcount(word); });
  if (count > references_.size() / 2) forget();
}

void NamedObjects::begin_pause(std::span<const format::Space> spaces) {
  if (!std::exchange(has_emptied_references_, true)) {
    for (jweak reference : references_) slot_of(reference).store(0, std::memory_order_relaxed);
  }
  before_.clear();
  held_.clear();
  for_each_word([&](size_t index, uint64_t& word) {
    for (; word != 0; word &= word - 1)
      before_.push_back(heap_.begin + (index * 64 + std::countr_zero(word)) * kWordSize);
  });
  std::ranges::fill(blocks_, 0);

  // Most of eden is garbage, so it comes last.
  size_t eden_start = 0;
  for (const bool wants_eden : {false, true}) {
    eden_start = held_.size();
    for (const format::Space& space : spaces) {
      if ((space.kind == format::SpaceKind::kEden) != wants_eden) continue;
      const auto first = std::ranges::lower_bound(before_, space.range.begin);
      const auto count = static_cast<size_t>(std::ranges::lower_bound(before_, space.range.end) - first);
      held_.insert(held_.end(), first,
                   first + static_cast<ptrdiff_t>(std::min(count, references_.size() - held_.size())));
    }
  }
  std::inplace_merge(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(eden_start), held_.end());
  for (size_t at = 0; at < held_.size(); ++at)
    slot_of(references_[at]).store(held_[at].value, std::memory_order_relaxed);
}

void NamedObjects::for_each_held(FunctionRef<void(Address, Address)> visit) const {
  for (size_t at = 0; at < held_.size(); ++at) {
    if (const Address now = address_in(references_[at])) visit(held_[at], now);
  }
}

void NamedObjects::end_pause(std::span<const format::Space> after, std::span<const format::Move> moves,
                             bool has_moved_objects) {
  for_each_held([&](Address /*from*/, Address to) { add(to); });
  for (size_t at = 0; at < held_.size(); ++at) slot_of(references_[at]).store(0, std::memory_order_relaxed);
  if (held_.size() == before_.size()) return;

  // Of the others, only those that are sure to be objects still may stay, since the next pause can get their addresses.
  auto named = before_.begin();
  for (const format::Move& move : moves) {
    named = std::lower_bound(named, before_.end(), move.from.begin);
    if (named != before_.end() && *named == move.from.begin) add(move.to);
  }
  if (has_moved_objects) return;
  for (const Address object : before_) {
    const format::Space* const space = covering(after, object);
    if (space != nullptr && space->kind == format::SpaceKind::kEden) add(object);
  }
}

}  // namespace heapreel::preload
