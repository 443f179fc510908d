#include "analysis/verify/verify.h"

#include <fmt/format.h>

#include <optional>
#include <unordered_map>

#include "base/covering.h"
#include "base/hash.h"

namespace heapreel::analysis {
namespace {

using format::IndexEntry;
using format::Stream;

constexpr size_t kMaxProblems = 20;

// The hash of each page's newest stored version. Sparse, as most of a large heap may never be used.
class PageHashTable {
 public:
  struct Page {
    uint64_t hash = 0;
    uint64_t epoch = 0;       // The one that stored it.
    uint64_t next_state = 0;  // One more than the last state in which the page was known.
  };

  Page& operator[](Address page) {
    const uint64_t number = page.value / kPageSize;
    return groups_[number / kGroupSize][number % kGroupSize];
  }

 private:
  static constexpr size_t kGroupSize = 64;
  std::unordered_map<uint64_t, std::array<Page, kGroupSize>> groups_;
};

class Verifier {
 public:
  Verifier(const format::Recording& recording, Verdict& verdict) : recording_(recording), verdict_(verdict) {}

  void check(const IndexEntry& entry) {
    hash_stored_pages(entry.epoch);
    check_state(entry);
    if (entry.has(Stream::kDirectory)) check_directory(entry.epoch);
    for (const Stream stream :
         {Stream::kWrites, Stream::kCollections, Stream::kMoves, Stream::kClasses, Stream::kRoots, Stream::kWatches}) {
      format::for_each_record(recording_.stream(entry.epoch, stream), [](const format::AnyRecord&) {});
    }
  }

 private:
  void hash_stored_pages(uint64_t epoch) {
    format::PageBlock block;
    std::optional<uint64_t> block_offset;
    for (const format::StoredRun& run : recording_.stored_runs(epoch)) {
      if (run.block_offset == format::StoredRun::kLeftOut) {
        for (Address page = run.range.begin; page < run.range.end; page += kPageSize)
          pages_[page] = {0, epoch, epoch + 1};
        continue;
      }
      if (block_offset != run.block_offset) recording_.read_pages(epoch, run.block_offset, block);
      block_offset = run.block_offset;
      if (run.offset_in_block + run.range.size() > block.pages.size()) {
        throw DamageError(fmt::format("epoch {} lists more pages than it holds", epoch));
      }
      for (uint64_t offset = 0; offset < run.range.size(); offset += kPageSize) {
        pages_[run.range.begin + offset] = {hash_page(block.pages.data() + run.offset_in_block + offset), epoch,
                                            epoch + 1};
      }
    }
  }

  void check_state(const IndexEntry& entry) {
    const std::vector<AddressRange> used = recording_.layout(entry.epoch).used_runs();
    uint64_t used_pages = 0;
    for (const AddressRange run : used) used_pages += run.size() / kPageSize;
    std::string expected;
    format::for_each<format::PageHashes>(recording_.stream(entry.epoch, Stream::kSelfCheck),
                                         [&](const format::PageHashes& record) { expected += record.hashes; });
    if (verdict_.self_checked && expected.size() != used_pages * sizeof(uint64_t)) {
      throw DamageError(fmt::format("epoch {} uses {} pages, but has self-check hashes for {}", entry.epoch, used_pages,
                                    expected.size() / sizeof(uint64_t)));
    }

    uint64_t index = 0;
    std::vector<Address> differing;
    for (const AddressRange run : used) {
      for (Address address = run.begin; address < run.end; address += kPageSize, ++index) {
        PageHashTable::Page& page = pages_[address];
        const uint64_t oldest_usable = entry.has(IndexEntry::kBase) ? entry.epoch + 1 : entry.epoch;
        if (page.next_state < oldest_usable) {
          throw DamageError(
              fmt::format("epoch {}: page {} is in use, but was not stored", entry.epoch, to_string(address)));
        }
        page.next_state = entry.epoch + 1;
        if (verdict_.self_checked && page.hash != format::item_at<uint64_t>(expected, index))
          differing.push_back(address);
      }
    }
    if (verdict_.self_checked) verdict_.pages_checked += used_pages;
    if (!differing.empty()) {
      verdict_.problems.push_back(fmt::format("epoch {}: page {} differs from its self-check hash ({} of {} pages do)",
                                              entry.epoch, to_string(differing.front()), differing.size(), used_pages));
    }
  }

  void check_directory(uint64_t epoch) {
    const std::vector<format::SourceRun> directory = recording_.directory(epoch);
    for (const AddressRange run : recording_.layout(epoch).used_runs()) {
      for (Address page = run.begin; page < run.end; page += kPageSize) {
        const format::SourceRun* source = covering(directory, page);
        if (source == nullptr || source->epoch != pages_[page].epoch) {
          throw DamageError(fmt::format("epoch {}: its directory misplaces page {}", epoch, to_string(page)));
        }
      }
    }
  }

  const format::Recording& recording_;
  Verdict& verdict_;
  PageHashTable pages_;
};

}  // namespace

Verdict verify(const std::string& path, bool objects, const Progress& progress) {
  Verdict verdict;
  try {
    const format::Recording recording(path);
    verdict.self_checked = recording.run().self_check;
    verdict.complete = recording.complete();
    verdict.unfinished_tail = recording.has_unfinished_tail();
    Verifier verifier(recording, verdict);
    for (const IndexEntry& entry : recording.epochs()) {
      if (verdict.problems.size() == kMaxProblems) break;
      progress("verifying", verdict.epochs, recording.epochs().size());
      verifier.check(entry);
      ++verdict.epochs;
    }
    if (verdict.ok()) verdict.trace = check_trace(std::make_shared<Timeline>(path), progress);
    verdict.heap_checked = objects && verdict.ok();
    if (verdict.heap_checked) verdict.heap_damage = check_heap(std::make_shared<Timeline>(path), progress);
  } catch (const DamageError& damage) {
    // Later states build on this one, so there is nothing more to learn.
    verdict.problems.emplace_back(damage.what());
  }
  return verdict;
}

}  // namespace heapreel::analysis
