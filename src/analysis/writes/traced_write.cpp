#include "analysis/writes/traced_write.h"

#include <fmt/format.h>

#include "base/covering.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kSampledPerSite = 64;

std::string bytes_in_slot(hotspot::Value value, const format::ObjectLayout& layout) {
  const bool is_narrow = value.is_reference() && layout.compressed_oops && value.address();
  const uint64_t raw = is_narrow ? (value.address() - layout.oop_base) >> (layout.oop_shift & 63) : value.bits;
  return {reinterpret_cast<const char*>(&raw), size_of(value.type, layout.compressed_oops)};
}

// Keeps every so many of the stores that it is offered, and fewer as more come.
struct EvenSample {
  void offer(const TracedStore& store, const std::shared_ptr<const TraceNames>& names) {
    if (offered++ % stride != 0) return;
    kept.emplace_back(store, names);
    if (kept.size() < kSampledPerSite) return;
    for (size_t at = 1; at < kSampledPerSite / 2; ++at) kept[at] = std::move(kept[2 * at]);
    kept.erase(kept.begin() + kSampledPerSite / 2, kept.end());
    stride *= 2;
  }

  std::vector<KeptStore> kept;
  uint64_t offered = 0;
  uint64_t stride = 1;
};

}  // namespace

LoggedWrite write_of(const TracedStore& store, const TraceNames& names, uint64_t epoch,
                     const format::ObjectLayout& layout) {
  TraceNames::Stack stack = names.stack(*store.site, store.stack);
  const Address slot = store.owner + store.offset;
  std::string value = bytes_in_slot(store.value, layout);
  const uint64_t width = value.size();
  return {.epoch = epoch,
          .time_ns = store.time_ns,
          .address = slot,
          .collections = store.collections,
          .thread_id = store.thread_id,
          .thread = std::string(store.thread),
          .store = {.address = slot, .width = width, .value = std::move(value)},
          .old_bytes = bytes_in_slot(store.old, layout),
          .stack_status = stack.status,
          .line = LineProof::kProved,
          .frames = std::move(stack.frames),
          .is_traced = true};
}

std::string slot_name(const TracedStore& store) {
  return store.site->kind == format::StoreKind::kElement ? fmt::format("[{}]", store.index) : store.site->field;
}

WriteTarget target_of(const TracedStore& store, Timeline& timeline, uint64_t epoch) {
  const bool is_static = store.site->kind == format::StoreKind::kStatic;
  WriteTarget target{
      is_static ? store.site->field_class : store.owner_class->name, slot_name(store), is_static, {}, epoch};
  const auto moves = timeline.relocations(epoch);
  target.object = moves->forward(store.owner, store.collections).address;
  if (target.object || epoch == timeline.first_epoch()) return target;
  const Address earlier = moves->backward(store.owner, store.collections).address;
  // Without a collection in between, that may be a place that was still free.
  const auto layout = timeline.layout(epoch - 1);
  if (covering(layout->spaces, earlier) == nullptr || covering(layout->gaps, earlier) != nullptr) return target;
  target.object = earlier;
  target.epoch = epoch - 1;
  return target;
}

std::vector<KeptStore> sample_traced_stores(const format::Recording& recording, uint64_t epoch) {
  std::vector<KeptStore> sampled;
  if (!recording.entry(epoch).has(format::Stream::kTraceStores)) return sampled;
  const EpochTrace trace(recording, epoch);
  std::unordered_map<const TracedSite*, size_t> positions;
  std::vector<std::array<EvenSample, 2>> samples;
  trace.for_each({}, [&](const TracedStore& store) {
    const size_t position = positions.try_emplace(store.site, positions.size()).first->second;
    if (position == samples.size()) samples.emplace_back();
    samples[position][store.stack != 0 ? 0 : 1].offer(store, trace.names());
  });
  for (auto& [with_stack, without] : samples) {
    std::ranges::move(with_stack.kept, std::back_inserter(sampled));
    // A line of the JDK's says little without its callers.
    if (!without.kept.empty() && (with_stack.kept.empty() || !without.kept.front().store().site->frame.is_in_jdk()))
      std::ranges::move(without.kept, std::back_inserter(sampled));
  }
  return sampled;
}

}  // namespace heapreel::analysis
