#pragma once

// The content of a block of Content::kPackedPages: the kept words of its pages, filtered and joined, then each page's
// outline, then the size of all outlines as a uint32_t. An outline is the page's origin as a uint32_t, then varint
// pairs of words left out and words kept, up to the page's end.

#include <string>
#include <vector>

#include "base/word_bitmap.h"
#include "format/wire.h"

namespace heapreel::format {

// A block ends with the page that fills it to this size, or with this many pages.
inline constexpr size_t kFullChunkSize = 128 << 10;
inline constexpr size_t kMaxPagesPerChunk = 128;

struct PageBlock {
  std::string pages;               // With 0 for each word that was left out.
  std::vector<PageMask> left_out;  // For each page, or empty if no word of any was left out.
};

// Allocates nothing.
class PagePacker {
 public:
  static constexpr size_t kLargestOutline = sizeof(uint32_t) + kPageSize / kWordSize + 4;
  static constexpr size_t kCapacity = kFullChunkSize + kPageSize + kLargestOutline + sizeof(uint32_t);

  // `out` holds kCapacity bytes, and is the same until finish().
  void add(const void* page, const PageMask& left_out, uint32_t origin, uint32_t shift, char* out);
  bool is_empty() const { return pages_ == 0; }
  bool is_full() const { return pages_ == kMaxPagesPerChunk || words_size_ + outlines_size_ >= kFullChunkSize; }
  // Returns the block's content, and starts afresh.
  Bytes finish(char* out);

 private:
  size_t pages_ = 0;
  size_t words_size_ = 0;
  size_t outlines_size_ = 0;
  std::array<char, kMaxPagesPerChunk * kLargestOutline> outlines_;
};

// Throws DamageError.
void unpack_pages(Bytes content, uint32_t shift, PageBlock& block);

}  // namespace heapreel::format
