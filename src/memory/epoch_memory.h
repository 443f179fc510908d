#pragma once

#include <algorithm>
#include <list>
#include <unordered_map>

#include "format/read/recording.h"
#include "memory/memory.h"

namespace heapreel::memory {

// Finds and decompresses the pages of a recording. Several states can share one, and with it its caches.
class PageStore {
 public:
  // Names one stored version of a page: equal versions have equal bytes.
  struct Version {
    uint64_t epoch = 0;
    uint64_t block_offset = 0;
    uint64_t offset_in_block = 0;
    bool operator==(const Version&) const = default;
  };

  static constexpr size_t kDefaultCacheBytes = 64 << 20;

  explicit PageStore(const format::Recording& recording, size_t cache_bytes = kDefaultCacheBytes)
      : recording_(recording), cache_bytes_(cache_bytes) {}

  const format::Recording& recording() const { return recording_; }
  void let_cache_grow_to(size_t bytes) { cache_bytes_ = std::max(cache_bytes_, bytes); }

  // The newest version of a page up to and including `epoch`.
  std::optional<Version> find(Address page, uint64_t epoch);

  // A block stays valid for as long as it is held, even once the cache has dropped it. Not for a page that is
  // wholly left out.
  std::shared_ptr<const format::PageBlock> block(const Version& version);

 private:
  struct CachedBlock {
    uint64_t key;
    std::shared_ptr<const format::PageBlock> content;
  };

  std::optional<Version> stored_in(Address page, uint64_t epoch);
  const format::SourceRun* look_up(Address page, uint64_t epoch);

  const format::Recording& recording_;
  size_t cache_bytes_;
  size_t cached_bytes_ = 0;
  std::unordered_map<uint64_t, std::vector<format::StoredRun>> runs_by_epoch_;
  std::map<uint64_t, std::vector<format::SourceRun>> directories_;
  std::list<CachedBlock> blocks_;  // Most recently used first.
  std::unordered_map<uint64_t, std::list<CachedBlock>::iterator> block_by_key_;
};

// The heap at one state. Only its used pages are present, less the garbage that was left out.
// Reads throw DamageError if the recording is damaged.
class EpochMemory final : public Memory {
 public:
  EpochMemory(PageStore& store, uint64_t epoch);

  bool read(Address address, void* out, size_t size) const override;
  Address skip_left_out(AddressRange range) const override;
  bool read_page(Address page, void* out, PageMask& left_out) const override;

  const PageStore& store() const { return store_; }
  const format::HeapLayout& layout() const { return layout_; }
  const std::vector<AddressRange>& used_runs() const { return used_runs_; }

  // Nothing if the page is not used in this state.
  std::optional<PageStore::Version> version(Address page) const;

 private:
  struct Page {
    const char* content = nullptr;       // With 0 for each word that is left out. Null if the page is not used.
    const PageMask* left_out = nullptr;  // Null if no word is.
  };
  // Valid until the next call.
  Page page_at(Address page) const;

  PageStore& store_;
  uint64_t epoch_;
  bool lacks_garbage_;
  format::HeapLayout layout_;
  std::vector<AddressRange> used_runs_;
  mutable std::unordered_map<Address, PageStore::Version> versions_;
  mutable Address current_page_;
  mutable Page current_;
  mutable std::shared_ptr<const format::PageBlock> current_block_;
};

}  // namespace heapreel::memory
