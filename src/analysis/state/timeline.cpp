#include "analysis/state/timeline.h"

#include <algorithm>
#include <utility>

#include "base/memory_headroom.h"

namespace heapreel::analysis {
namespace {

uint64_t most_used_bytes(const format::Recording& recording) {
  uint64_t used = 0;
  for (const format::IndexEntry& entry : recording.epochs()) used = std::max(used, entry.used_bytes);
  return used;
}

// A share of the heap, so that a reader needs less memory than the program did.
size_t cache_bytes_for(const format::Recording& recording) {
  return std::max<uint64_t>(most_used_bytes(recording) / 4, 8 << 20);
}

bool has_all_classes(const format::IndexEntry& entry) {
  return entry.has(format::IndexEntry::kBase) || entry.has(format::IndexEntry::kAllClasses);
}

template <class Part>
Part cached_near(std::map<uint64_t, Part>& cache, uint64_t epoch, const auto& make) {
  if (const auto known = cache.find(epoch); known != cache.end()) return known->second;
  std::erase_if(cache, [&](const auto& each) { return each.first + 1 != epoch && each.first != epoch + 1; });
  return cache[epoch] = make();
}

}  // namespace

Timeline::Timeline(std::string path) : recording_(std::move(path)), pages_(recording_, cache_bytes_for(recording_)) {}

void Timeline::expect_scattered_reads() {
  if (std::exchange(has_wide_cache_, true)) return;
  // A block also holds pages that later epochs replaced, so two states take more than twice the heap.
  const uint64_t wanted = 3 * most_used_bytes(recording_);
  pages_.let_cache_grow_to(std::min(wanted, MemoryHeadroom().read().value_or(Headroom{}).bytes / 2));
}

uint64_t Timeline::first_epoch() const {
  return recording_.entry(recording_.epochs().empty() ? 0 : recording_.epochs().front().epoch).epoch;
}

uint64_t Timeline::last_epoch() const {
  return first_epoch() + recording_.epochs().size() - 1;
}

std::shared_ptr<const hotspot::ClassTable> Timeline::classes(uint64_t epoch) {
  uint64_t start = epoch;
  while (!class_tables_.contains(start) && !has_all_classes(recording_.entry(start))) --start;
  std::shared_ptr<const hotspot::ClassTable> table;
  if (const auto known = class_tables_.find(start); known != class_tables_.end()) {
    table = known->second;
    ++start;
  }

  // Tables at distances of 1, 2, 4 and so on are kept, which makes a walk backwards cheap in both time and memory.
  const auto worth_keeping = [&](uint64_t other) {
    return other == epoch || (other < epoch && (other & (std::bit_floor(epoch - other) - 1)) == 0);
  };
  std::shared_ptr<hotspot::ClassTable> unshared;
  for (uint64_t next = start; next <= epoch; ++next) {
    const format::IndexEntry& entry = recording_.entry(next);
    if (!table || entry.has(format::Stream::kClasses)) {
      if (!unshared) unshared = std::make_shared<hotspot::ClassTable>(table ? *table : hotspot::ClassTable());
      unshared->apply(recording_.stream(next, format::Stream::kClasses));
      table = unshared;
    }
    if (worth_keeping(next)) {
      class_tables_[next] = table;
      unshared = nullptr;
    }
  }
  std::erase_if(class_tables_, [&](const auto& each) { return !worth_keeping(each.first); });
  return table;
}

std::string Timeline::class_records(uint64_t epoch) const {
  uint64_t next = epoch;
  while (!has_all_classes(recording_.entry(next))) --next;
  std::string records;
  for (; next <= epoch; ++next) records += recording_.stream(next, format::Stream::kClasses);
  return records;
}

std::shared_ptr<const Relocations> Timeline::relocations(uint64_t epoch) {
  return cached_near(relocations_, epoch, [&] { return std::make_shared<Relocations>(recording_, epoch); });
}

std::shared_ptr<const Relocations> Timeline::relocations_for_few(uint64_t epoch) {
  if (const auto known = relocations_.find(epoch); known != relocations_.end()) return known->second;
  return cached_near(relocations_for_few_, epoch,
                     [&] { return std::make_shared<Relocations>(recording_, epoch, Relocations::Lookups::kFew); });
}

std::shared_ptr<const format::HeapLayout> Timeline::layout(uint64_t epoch) {
  return cached_near(layouts_, epoch, [&] { return std::make_shared<format::HeapLayout>(recording_.layout(epoch)); });
}

}  // namespace heapreel::analysis
