#include "memory/epoch_memory.h"

#include <algorithm>

#include "base/covering.h"

namespace heapreel::memory {
namespace {

constexpr std::array<char, kPageSize> kBlankPage{};
constexpr PageMask kEveryWord = [] {
  PageMask mask;
  mask.fill(UINT64_MAX);
  return mask;
}();

// The first byte of `part`, which lies in one page, whose word's bit is `wanted`. Or else the part's end.
Address find_in(PageMask mask, bool wanted, AddressRange part) {
  const Address begin = part.begin - part.begin.value % kWordSize;
  const Address end = part.end + (0 - part.end.value) % kWordSize;
  return std::clamp(WordBitmap(begin.page_floor(), mask.data()).find(wanted, {begin, end}), part.begin, part.end);
}

}  // namespace

std::optional<PageStore::Version> PageStore::stored_in(Address page, uint64_t epoch) {
  auto known = runs_by_epoch_.find(epoch);
  if (known == runs_by_epoch_.end()) known = runs_by_epoch_.emplace(epoch, recording_.stored_runs(epoch)).first;
  const format::StoredRun* run = covering(known->second, page);
  if (run == nullptr) return std::nullopt;
  return Version{epoch, run->block_offset, run->offset_in_block + (page - run->range.begin)};
}

const format::SourceRun* PageStore::look_up(Address page, uint64_t epoch) {
  auto known = directories_.find(epoch);
  if (known == directories_.end()) {
    // A question is about one or two states at a time, and a directory can be large.
    constexpr size_t kDirectoriesKept = 4;
    if (directories_.size() == kDirectoriesKept) directories_.clear();
    known = directories_.emplace(epoch, recording_.directory(epoch)).first;
  }
  return covering(known->second, page);
}

std::optional<PageStore::Version> PageStore::find(Address page, uint64_t epoch) {
  for (;; --epoch) {
    if (const auto version = stored_in(page, epoch)) return version;
    const format::IndexEntry& entry = recording_.entry(epoch);
    if (entry.has(format::IndexEntry::kBase)) return std::nullopt;
    if (entry.has(format::Stream::kDirectory)) {
      const format::SourceRun* source = look_up(page, epoch);
      return source == nullptr ? std::nullopt : stored_in(page, source->epoch);
    }
  }
}

std::shared_ptr<const format::PageBlock> PageStore::block(const Version& version) {
  const uint64_t key = version.block_offset ^ uint64_t { recording_.entry(version.epoch).segment } << 44;
  if (const auto cached = block_by_key_.find(key); cached != block_by_key_.end()) {
    blocks_.splice(blocks_.begin(), blocks_, cached->second);
  } else {
    auto content = std::make_shared<format::PageBlock>();
    recording_.read_pages(version.epoch, version.block_offset, *content);
    while (!blocks_.empty() && cached_bytes_ + content->pages.size() > cache_bytes_) {
      cached_bytes_ -= blocks_.back().content->pages.size();
      block_by_key_.erase(blocks_.back().key);
      blocks_.pop_back();
    }
    cached_bytes_ += content->pages.size();
    blocks_.push_front({key, std::move(content)});
    block_by_key_[key] = blocks_.begin();
  }
  if (version.offset_in_block + kPageSize > blocks_.front().content->pages.size()) {
    throw DamageError("epoch " + std::to_string(version.epoch) + " lists more pages than it holds");
  }
  return blocks_.front().content;
}

EpochMemory::EpochMemory(PageStore& store, uint64_t epoch)
    : store_(store),
      epoch_(epoch),
      lacks_garbage_(store.recording().entry(epoch).left_out_bytes != 0),
      layout_(store.recording().layout(epoch)),
      used_runs_(layout_.used_runs()) {}

std::optional<PageStore::Version> EpochMemory::version(Address page) const {
  if (const auto known = versions_.find(page); known != versions_.end()) return known->second;
  if (covering(used_runs_, page, std::identity()) == nullptr) return std::nullopt;
  const auto found = store_.find(page, epoch_);
  if (!found) {
    throw DamageError(store_.recording().path() + " is damaged: epoch " + std::to_string(epoch_) + " uses page " +
                      to_string(page) + ", which was never stored");
  }
  return versions_[page] = *found;
}

EpochMemory::Page EpochMemory::page_at(Address page) const {
  if (page == current_page_) return current_;
  const auto found = version(page);
  if (!found) return {};
  if (found->block_offset == format::StoredRun::kLeftOut) {
    current_ = {kBlankPage.data(), &kEveryWord};
  } else {
    current_block_ = store_.block(*found);
    const std::vector<PageMask>& masks = current_block_->left_out;
    const PageMask* const mask = masks.empty() ? nullptr : &masks[found->offset_in_block / kPageSize];
    current_ = {current_block_->pages.data() + found->offset_in_block,
                mask != nullptr && !is_empty(*mask) ? mask : nullptr};
  }
  current_page_ = page;
  return current_;
}

bool EpochMemory::read(Address address, void* out, size_t size) const {
  for (auto* next = static_cast<char*>(out); size > 0;) {
    const auto [content, left_out] = address.page_floor() == current_page_ ? current_ : page_at(address.page_floor());
    const size_t part = std::min(size, kPageSize - address.page_offset());
    if (content == nullptr) return false;
    if (left_out != nullptr && find_in(*left_out, true, {address, address + part}) != address + part) return false;
    std::memcpy(next, content + address.page_offset(), part);
    next += part;
    address += part;
    size -= part;
  }
  return true;
}

bool EpochMemory::read_page(Address page, void* out, PageMask& left_out) const {
  const Page found = page_at(page);
  if (found.content == nullptr) return false;
  std::memcpy(out, found.content, kPageSize);
  left_out = found.left_out != nullptr ? *found.left_out : PageMask{};
  return true;
}

Address EpochMemory::skip_left_out(AddressRange range) const {
  for (Address next = range.begin; next < range.end;) {
    const PageMask* const left_out = lacks_garbage_ ? page_at(next.page_floor()).left_out : nullptr;
    if (left_out == nullptr) return next;
    const Address end = std::min(next.page_floor() + kPageSize, range.end);
    next = find_in(*left_out, false, {next, end});
    if (next != end) return next;
  }
  return range.end;
}

}  // namespace heapreel::memory
