#include "analysis/diff/page_diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/core_symbols.h"
#include "analysis/state/progress_meter.h"
#include "memory/epoch_memory.h"

namespace heapreel::analysis {
namespace {

using memory::CoreMemory;
using Source = CoreMemory::Source;

// Small enough for both buffers to stay in the processor's cache.
constexpr uint64_t kChunkSize = 128 << 10;

// One of the two memories, as a list of regions in address order.
class PageSide {
 public:
  explicit PageSide(const memory::Memory& content)
      : memory(content),
        core(dynamic_cast<const CoreMemory*>(&content)),
        epoch(dynamic_cast<const memory::EpochMemory*>(&content)) {
    if (core != nullptr) {
      regions = core->extents();
    } else if (epoch != nullptr) {
      for (const AddressRange& run : epoch->used_runs()) regions.push_back({.range = run, .source = Source::kCore});
    }
  }

  // A core that is cut short in its notes no longer says what was mapped.
  bool lists_mappings() const { return core != nullptr && !core->file().file_mappings().empty(); }

  const memory::Memory& memory;
  const CoreMemory* core;
  const memory::EpochMemory* epoch;
  std::vector<CoreMemory::Extent> regions;
};

// A stretch in which neither side has a boundary. An extent is null where its side has nothing.
struct Stretch {
  AddressRange range;
  const CoreMemory::Extent* before = nullptr;
  const CoreMemory::Extent* after = nullptr;
};

std::vector<Stretch> overlay(const PageSide& before, const PageSide& after) {
  std::vector<Address> bounds;
  for (const PageSide* side : {&before, &after}) {
    for (const auto& region : side->regions) bounds.insert(bounds.end(), {region.range.begin, region.range.end});
  }
  std::sort(bounds.begin(), bounds.end());
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());

  std::vector<Stretch> stretches;
  const auto advance = [](const PageSide& side, size_t& index, Address address) {
    while (index < side.regions.size() && side.regions[index].range.end <= address) ++index;
    return index < side.regions.size() && side.regions[index].range.contains(address) ? &side.regions[index] : nullptr;
  };
  for (size_t index = 1, earlier = 0, later = 0; index < bounds.size(); ++index) {
    const Address begin = bounds[index - 1];
    stretches.push_back({{begin, bounds[index]}, advance(before, earlier, begin), advance(after, later, begin)});
  }
  return stretches;
}

std::string mapping_name(const CoreMemory::Extent& extent) {
  return extent.file != nullptr ? extent.file->path : "anonymous";
}

bool same_backing(const CoreMemory::Extent& one, const CoreMemory::Extent& other) {
  if (one.file == nullptr || other.file == nullptr) return one.file == other.file;
  // A file that is deleted or replaced stays mapped, and only gains a suffix.
  const auto name = [](const std::string& path) { return path.substr(0, path.rfind(" (deleted)")); };
  return name(one.file->path) == name(other.file->path) &&
         one.file->range.begin - one.file->offset == other.file->range.begin - other.file->offset;
}

void add_merging(std::vector<NamedRange>& ranges, NamedRange next) {
  if (!ranges.empty() && ranges.back().range.end == next.range.begin && ranges.back().name == next.name) {
    ranges.back().range.end = next.range.end;
  } else {
    ranges.push_back(std::move(next));
  }
}

// Empty if the extent can be compared.
std::string why_missing(const PageSide& side, const CoreMemory::Extent& extent) {
  if (extent.source == Source::kCore) return {};
  const std::string& path = side.core->file().path();
  if (extent.source == Source::kCutOff) return "cut off from " + path;
  // A file that only has the right name may have changed since the core was taken.
  if (extent.source == Source::kFile && side.core->mapped_file(extent.file->path).verified &&
      side.memory.load<char>(extent.range.end - 1)) {
    return {};
  }
  return "left out of " + path;
}

class PageComparer {
 public:
  PageComparer(const PageSide& before, const PageSide& after, size_t limit, ProgressMeter meter)
      : before_(before), after_(after), limit_(limit), meter_(meter) {
    if (before.core != nullptr && after.core != nullptr) symbols_.emplace(*after.core);
  }

  void take(const Stretch& stretch);
  PageDiff finish();

 private:
  void compare(AddressRange range, const std::string& name);
  bool same_stored_page(Address page) const;
  bool read_both(AddressRange range);
  void list_changes(Address page, std::string_view before, std::string_view after, const std::string& name);

  const PageSide& before_;
  const PageSide& after_;
  size_t limit_;
  ProgressMeter meter_;
  std::optional<CoreSymbols> symbols_;
  std::string earlier_ = std::string(kChunkSize, '\0');
  std::string later_ = std::string(kChunkSize, '\0');
  std::vector<ChangedBytes> named_in_libraries_;
  PageDiff diff_;
};

void PageComparer::take(const Stretch& stretch) {
  const auto [range, before, after] = stretch;
  const bool both_list_mappings = before_.lists_mappings() && after_.lists_mappings();
  if (before == nullptr || after == nullptr || (both_list_mappings && !same_backing(*before, *after))) {
    if (both_list_mappings && before != nullptr) add_merging(diff_.removed, {range, mapping_name(*before)});
    if (both_list_mappings && after != nullptr) add_merging(diff_.added, {range, mapping_name(*after)});
    return;
  }

  const auto omits = [](const auto* extent) {
    return extent->source == Source::kFile || extent->source == Source::kLeftOut;
  };
  if (omits(before) && omits(after)) return add_merging(diff_.left_out, {range, mapping_name(*after)});
  std::string why = why_missing(before_, *before);
  if (why.empty()) why = why_missing(after_, *after);
  if (!why.empty()) return add_merging(diff_.missing, {range, why});

  const auto* module = symbols_ ? symbols_->module_at(range.begin) : nullptr;
  const bool is_bss = module != nullptr && after->file == nullptr && !module->path.empty();
  compare(range, !symbols_ ? "Java heap" : is_bss ? module->path : mapping_name(*after));
}

bool PageComparer::same_stored_page(Address page) const {
  return before_.epoch != nullptr && after_.epoch != nullptr && &before_.epoch->store() == &after_.epoch->store() &&
         before_.epoch->version(page) == after_.epoch->version(page);
}

// Fills both buffers, or else lists the range as missing. A word that either state lacks is made the same in both.
bool PageComparer::read_both(AddressRange range) {
  const auto give_up = [&](std::string_view why) {
    add_merging(diff_.missing, {range, std::string(why)});
    return false;
  };
  if (before_.epoch == nullptr && after_.epoch == nullptr) {
    return (before_.memory.read(range.begin, earlier_.data(), range.size()) &&
            after_.memory.read(range.begin, later_.data(), range.size())) ||
           give_up("unreadable");
  }
  PageMask lacked;
  PageMask lacked_later;
  if (!before_.memory.read_page(range.begin, earlier_.data(), lacked) ||
      !after_.memory.read_page(range.begin, later_.data(), lacked_later))
    return give_up("unreadable");
  std::ranges::transform(lacked, lacked_later, lacked.begin(), std::bit_or());
  if (is_full(lacked)) return give_up(memory::kLeftOutAsGarbage);
  for_each_masked_run(
      lacked, [&](size_t begin, size_t end) { earlier_.replace(begin, end - begin, later_, begin, end - begin); });
  return true;
}

void PageComparer::compare(AddressRange range, const std::string& name) {
  const uint64_t step = before_.epoch != nullptr || after_.epoch != nullptr ? kPageSize : kChunkSize;
  uint64_t changed = 0;
  for (Address next = range.begin; next < range.end;) {
    const uint64_t size = std::min(step, range.end - next);
    const Address chunk = std::exchange(next, next + size);
    meter_.advance(size);
    if (same_stored_page(chunk)) {
      ++diff_.pages_compared;
      continue;
    }
    if (!read_both({chunk, next})) continue;
    for (uint64_t offset = 0; offset < size; offset += kPageSize, ++diff_.pages_compared) {
      const std::string_view before = std::string_view(earlier_.data(), size).substr(offset, kPageSize);
      const std::string_view after = std::string_view(later_.data(), size).substr(offset, kPageSize);
      if (before == after) continue;
      ++changed;
      list_changes(chunk + offset, before, after, name);
    }
  }

  if (changed == 0) return;
  diff_.pages_changed += changed;
  auto& mappings = diff_.mappings;
  if (mappings.empty() || mappings.back().mapping.name != name ||
      (symbols_ && mappings.back().mapping.range.end != range.begin)) {
    mappings.push_back({{range, name}});
  }
  mappings.back().mapping.range.end = range.end;
  mappings.back().pages_changed += changed;
}

void PageComparer::list_changes(Address page, std::string_view before, std::string_view after,
                                const std::string& name) {
  const auto* module = symbols_ ? symbols_->module_at(page) : nullptr;
  auto& named = module != nullptr && module->path.find(".so") == std::string::npos ? diff_.named : named_in_libraries_;
  const auto is_full = [&](const std::vector<ChangedBytes>& list) {
    diff_.limit_reached = diff_.limit_reached || list.size() >= limit_;
    return list.size() >= limit_;
  };
  if ((module == nullptr || named.size() >= limit_) && is_full(diff_.unnamed)) return;

  for (size_t begin = 0, end = 0; begin < before.size(); begin = std::max(end, begin + 1)) {
    if (before[begin] == after[begin]) continue;
    const auto symbol = module != nullptr ? symbols_->symbol_at(page + begin) : std::nullopt;
    const size_t bound = symbol ? std::min(before.size(), symbol->range.end - page) : before.size();
    end = begin + 1;
    for (size_t next = end; next < std::min(bound, end + kWordSize); ++next) {
      if (before[next] == after[next]) continue;
      if (module != nullptr && !symbol && symbols_->symbol_at(page + next)) break;
      end = next + 1;
    }

    ChangedBytes change{.mapping = name};
    if (symbol) {
      change.whole_symbol =
          symbol->range.size() <= kWordSize && page <= symbol->range.begin && symbol->range.end <= page + before.size();
      if (change.whole_symbol) std::tie(begin, end) = std::pair(symbol->range.begin - page, bound);
      const uint64_t offset = page + begin - symbol->range.begin;
      change.symbol = offset == 0 ? symbol->name : fmt::format("{}+{:#x}", symbol->name, offset);
    }
    change.range = {page + begin, page + end};
    change.before = before.substr(begin, std::min(end - begin, ChangedBytes::kMaxKept));
    change.after = after.substr(begin, change.before.size());
    if (auto& list = symbol ? named : diff_.unnamed; !is_full(list)) list.push_back(std::move(change));
  }
}

PageDiff PageComparer::finish() {
  diff_.named.insert(diff_.named.end(), named_in_libraries_.begin(), named_in_libraries_.end());
  diff_.limit_reached = diff_.limit_reached || diff_.named.size() > limit_;
  diff_.named.resize(std::min(diff_.named.size(), limit_));
  for (const std::string& problem : symbols_ ? symbols_->problems() : std::vector<std::string>()) {
    diff_.notes.push_back("to name symbols, " + problem);
  }
  return std::move(diff_);
}

}  // namespace

uint64_t PageDiff::bytes_left_out() const {
  uint64_t bytes = 0;
  for (const NamedRange& each : left_out) bytes += each.range.size();
  return bytes;
}

std::vector<ChangedMapping> PageDiff::mappings_by_pages_changed() const {
  std::vector<ChangedMapping> ranked = mappings;
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& left, const auto& right) { return left.pages_changed > right.pages_changed; });
  return ranked;
}

PageDiff diff_pages(const memory::Memory& before, const memory::Memory& after, size_t limit, const Progress& progress) {
  const PageSide earlier(before);
  const PageSide later(after);
  const std::vector<Stretch> stretches = overlay(earlier, later);
  uint64_t total = 0;
  for (const Stretch& stretch : stretches) {
    if (stretch.before != nullptr && stretch.after != nullptr && stretch.after->source == Source::kCore) {
      total += stretch.range.size();
    }
  }

  PageComparer comparer(earlier, later, limit, ProgressMeter(progress, "comparing pages", total));
  for (const Stretch& stretch : stretches) comparer.take(stretch);
  return comparer.finish();
}

}  // namespace heapreel::analysis
