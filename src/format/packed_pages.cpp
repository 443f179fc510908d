#include "format/packed_pages.h"

#include <utility>

#include "format/page_filter.h"

namespace heapreel::format {
namespace {

constexpr uint64_t kWordsPerPage = kPageSize / kWordSize;

[[noreturn]] void malformed_pages() {
  throw DamageError("it does not hold whole pages");
}

}  // namespace

void PagePacker::add(const void* page, const PageMask& left_out, uint32_t origin, uint32_t shift, char* out) {
  std::memcpy(&outlines_[outlines_size_], &origin, sizeof origin);
  Encoder outline(&outlines_[outlines_size_ + sizeof origin]);
  size_t done = 0;
  for_each_masked_run(complement(left_out), [&](size_t begin, size_t end) {
    filter_part(static_cast<const char*>(page) + begin, out + words_size_, {begin, end}, origin, shift);
    words_size_ += end - begin;
    outline((begin - done) / kWordSize, (end - begin) / kWordSize);
    done = end;
  });
  if (done < kPageSize) outline((kPageSize - done) / kWordSize, size_t{0});
  outlines_size_ += sizeof origin + outline.size();
  ++pages_;
}

Bytes PagePacker::finish(char* out) {
  const auto outlines_size = static_cast<uint32_t>(std::exchange(outlines_size_, 0));
  char* const end = std::copy_n(outlines_.data(), outlines_size, out + std::exchange(words_size_, 0));
  std::memcpy(end, &outlines_size, sizeof outlines_size);
  pages_ = 0;
  return {out, end + sizeof outlines_size};
}

void unpack_pages(Bytes content, uint32_t shift, PageBlock& block) {
  if (content.size() < sizeof(uint32_t) || shift > kMaxReferenceShift) malformed_pages();
  const auto outlines_size = item_at<uint32_t>(content.substr(content.size() - sizeof(uint32_t)), 0);
  content.remove_suffix(sizeof(uint32_t));
  if (outlines_size > content.size()) malformed_pages();
  Bytes words = content.substr(0, content.size() - outlines_size);

  block.pages.clear();
  block.pages.reserve(words.size());
  block.left_out.clear();
  for (Decoder outlines(content.substr(words.size())); !outlines.done();) {
    if (block.left_out.size() == kMaxPagesPerChunk) malformed_pages();
    const auto origin = item_at<uint32_t>(outlines.take(sizeof(uint32_t)), 0);
    block.pages.append(kPageSize, '\0');
    char* const page = &block.pages[block.pages.size() - kPageSize];
    WordBitmap left_out(Address(), block.left_out.emplace_back().data());
    for (uint64_t done = 0; done < kWordsPerPage;) {
      const uint64_t skipped = outlines.varint();
      const uint64_t kept = outlines.varint();
      if (skipped > kWordsPerPage - done || kept > kWordsPerPage - done - skipped || kept * kWordSize > words.size())
        malformed_pages();
      const PagePart part{(done + skipped) * kWordSize, (done + skipped + kept) * kWordSize};
      left_out.set({Address(done * kWordSize), Address(part.begin)});
      filter_part(words.data(), page + part.begin, part, origin, shift);
      words.remove_prefix(kept * kWordSize);
      done += skipped + kept;
    }
  }
  if (!words.empty()) malformed_pages();
  if (std::ranges::all_of(block.left_out, is_empty)) block.left_out.clear();
}

}  // namespace heapreel::format
