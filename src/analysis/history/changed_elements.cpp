#include "analysis/history/changed_elements.h"

#include <algorithm>

namespace heapreel::analysis {
namespace {

constexpr AddressRange kEverywhere = {Address(0), Address(UINT64_MAX)};

// Reading this much is quicker than reading an epoch's list of pages.
constexpr uint64_t kBytesJustRead = 2 * kPageSize;

// Appends the numbers, counted from its first, of the extent's pages that the state's epoch stored.
void add_stored_pages(const State& now, AddressRange extent, std::vector<uint64_t>& pages) {
  const Address first = extent.begin.page_floor();
  for (const format::StoredRun& run : now.timeline()->recording().stored_runs(now.epoch())) {
    for (Address page = std::max(run.range.begin, first); page < std::min(run.range.end, extent.end);
         page += kPageSize) {
      pages.push_back((page - first) / kPageSize);
    }
  }
}

// Compares the part of a run that is on one page. Returns the range in which its references now lie.
AddressRange compare_part(const State& before, const State& now, const ElementRun& run, AddressRange part,
                          const std::vector<AddressRange>& reused, FunctionRef<void(uint32_t)> visit) {
  std::array<char, kPageSize> earlier;
  std::array<char, kPageSize> later;
  const uint64_t start = part.begin - run.now;
  const uint32_t width = now.objects().size_of(run.type);
  const bool is_read = before.memory().read(run.before + start, earlier.data(), part.size()) &&
                       now.memory().read(part.begin, later.data(), part.size());
  const bool are_references = run.type == hotspot::Type::kReference;
  if (is_read && !are_references && std::memcmp(earlier.data(), later.data(), part.size()) == 0) return {};

  AddressRange targets;
  for (uint64_t offset = 0; offset + width <= part.size(); offset += width) {
    bool may_differ = !is_read || std::memcmp(&earlier[offset], &later[offset], width) != 0;
    uint64_t raw = 0;
    if (is_read && are_references) std::memcpy(&raw, &later[offset], width);
    if (raw != 0) {
      const Address target = now.objects().decode(run.type, raw).address();
      targets = {targets.end ? std::min(targets.begin, target) : target, std::max(targets.end, target + 1)};
      may_differ = may_differ || any_overlaps(reused, {target, target + 1});
    }
    if (may_differ) visit((start + offset) / width);
  }
  return is_read ? targets : kEverywhere;
}

}  // namespace

std::vector<AddressRange> reused_ranges(const State& now) {
  const format::Recording& recording = now.timeline()->recording();
  const format::IndexEntry& entry = recording.entry(now.epoch());
  if (entry.has(format::IndexEntry::kAfterGap)) return {kEverywhere};
  if (!entry.has(format::Stream::kCollections)) return {};
  if (now.timeline()->relocations(now.epoch())->has_full_collection()) return {kEverywhere};

  std::vector<AddressRange> vacated;
  format::for_each<format::Vacated>(recording.stream(now.epoch(), format::Stream::kCollections),
                                    [&](const format::Vacated& each) { vacated.push_back(each.range); });
  std::ranges::sort(vacated, {}, &AddressRange::begin);
  std::vector<AddressRange> merged;
  for (const AddressRange& range : vacated) {
    if (merged.empty() || merged.back().end < range.begin) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  return merged;
}

bool any_overlaps(const std::vector<AddressRange>& ranges, AddressRange range) {
  const auto next = std::ranges::partition_point(ranges, [&](AddressRange each) { return each.end <= range.begin; });
  return next != ranges.end() && next->begin < range.end;
}

void ChangedElements::for_each(const State& before, const State& now, const ElementRun& run,
                               FunctionRef<void(uint32_t)> visit) {
  if (run.count == 0) return;
  const AddressRange extent = {run.now, run.now + uint64_t{run.count} * now.objects().size_of(run.type)};
  const Address first = extent.begin.page_floor();
  const uint64_t page_count = (extent.end - first + kPageSize - 1) / kPageSize;
  const bool are_references = run.type == hotspot::Type::kReference;
  const bool follows_on = extent.begin == extent_.begin && extent.end == extent_.end && before.epoch() == epoch_;
  if (!follows_on || !are_references) targets_.clear();
  if (are_references) targets_.resize(page_count, kEverywhere);
  extent_ = extent;
  epoch_ = now.epoch();

  const std::vector<AddressRange> reused = are_references ? reused_ranges(now) : std::vector<AddressRange>();
  const bool reads_all = run.before != run.now || extent.size() <= kBytesJustRead;
  std::vector<uint64_t> pages;
  if (!reads_all) add_stored_pages(now, extent, pages);
  for (uint64_t page = 0; (reads_all || !reused.empty()) && page < page_count; ++page) {
    if (reads_all || any_overlaps(reused, targets_[page])) pages.push_back(page);
  }
  std::ranges::sort(pages);
  pages.erase(std::unique(pages.begin(), pages.end()), pages.end());

  for (const uint64_t page : pages) {
    const Address begin = first + page * kPageSize;
    const AddressRange part = {std::max(begin, extent.begin), std::min(begin + kPageSize, extent.end)};
    const AddressRange targets = compare_part(before, now, run, part, reused, visit);
    if (are_references) targets_[page] = targets;
  }
}

bool is_untouched(const State& now, AddressRange range) {
  if (range.size() <= kBytesJustRead || !reused_ranges(now).empty()) return false;
  std::vector<uint64_t> pages;
  add_stored_pages(now, range, pages);
  return pages.empty();
}

}  // namespace heapreel::analysis
