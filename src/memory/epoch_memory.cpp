#include "memory/epoch_memory.h"

#include <algorithm>

#include "base/covering.h"

namespace heapreel::memory {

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

std::shared_ptr<const std::string> PageStore::block(const Version& version) {
  const uint64_t key = version.block_offset ^ uint64_t { recording_.entry(version.epoch).segment } << 44;
  if (const auto cached = block_by_key_.find(key); cached != block_by_key_.end()) {
    blocks_.splice(blocks_.begin(), blocks_, cached->second);
  } else {
    auto content = std::make_shared<std::string>();
    recording_.read_block(version.epoch, version.block_offset, *content);
    while (!blocks_.empty() && cached_bytes_ + content->size() > cache_bytes_) {
      cached_bytes_ -= blocks_.back().content->size();
      block_by_key_.erase(blocks_.back().key);
      blocks_.pop_back();
    }
    cached_bytes_ += content->size();
    blocks_.push_front({key, std::move(content)});
    block_by_key_[key] = blocks_.begin();
  }
  if (version.offset_in_block + kPageSize > blocks_.front().content->size()) {
    throw DamageError("epoch " + std::to_string(version.epoch) + " lists more pages than it holds");
  }
  return blocks_.front().content;
}

EpochMemory::EpochMemory(PageStore& store, uint64_t epoch)
    : store_(store), epoch_(epoch), layout_(store.recording().layout(epoch)), used_runs_(layout_.used_runs()) {}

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

const char* EpochMemory::page_content(Address page) const {
  if (page == current_page_) return current_content_;
  const auto found = version(page);
  if (!found) return nullptr;
  current_block_ = store_.block(*found);
  current_page_ = page;
  return current_content_ = current_block_->data() + found->offset_in_block;
}

bool EpochMemory::read(Address address, void* out, size_t size) const {
  for (auto* next = static_cast<char*>(out); size > 0;) {
    const char* content = page_content(address.page_floor());
    if (content == nullptr) return false;
    const size_t part = std::min(size, kPageSize - address.page_offset());
    std::memcpy(next, content + address.page_offset(), part);
    next += part;
    address += part;
    size -= part;
  }
  return true;
}

}  // namespace heapreel::memory
