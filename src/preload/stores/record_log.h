#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/error.h"
#include "base/growing_mapping.h"
#include "format/wire.h"

namespace heapreel::preload {

// Records on their way to the next child. They are kept until it has committed them, so a lost child loses none.
// reserve() is safe in the handler, on many threads at a time.
class RecordLog final : public format::RecordSink {
 public:
  // `capacity` is for one epoch. As much again can wait for a child that commits.
  explicit RecordLog(size_t capacity) : capacity_(capacity), first_(2 * capacity), second_(2 * capacity) {}

  char* reserve(size_t size) override {
    size_t start = filling_->size;
    do {
      if (size > limit_ - std::min<size_t>(start, limit_)) return nullptr;
      if (!filling_->memory.grow(start + size + kMemoryAhead)) {
        // Callers judge by room() whether all that they put was kept.
        const bool fits = start + size <= filling_->memory.size();
        lower_limit(fits ? filling_->memory.size() : start);
        if (!fits) return nullptr;
      }
    } while (!filling_->size.compare_exchange_weak(start, start + size));
    return filling_->memory.data() + start;
  }

  // It never rises within an epoch.
  size_t room() const { return limit_ - std::min<size_t>(filling_->size, limit_); }

  // What was added since the last call or hand-over. Nobody may be writing.
  format::Bytes take_recent() { return filling_->bytes().substr(std::exchange(seen_, filling_->size)); }

  // All that is not yet committed. Nobody may be writing. Throws Error rather than leave a record for a later epoch.
  format::Bytes hand_over() {
    if (handed_over_->size == 0) {
      std::swap(filling_, handed_over_);
    } else {
      if (!handed_over_->memory.grow(handed_over_->size + filling_->size)) throw Error("no memory is left for the log");
      handed_over_->size += filling_->bytes().copy(handed_over_->memory.data() + handed_over_->size, filling_->size);
      filling_->clear();
    }
    seen_ = 0;
    limit_ = std::min(capacity_, 2 * capacity_ - handed_over_->size);
    return handed_over_->bytes();
  }

  void drop_committed() { handed_over_->clear(); }

  // For another recording. `capacity` is no more than the first. Nobody may be writing.
  void start_over(size_t capacity) {
    first_.clear();
    second_.clear();
    seen_ = 0;
    limit_ = capacity_ = capacity;
  }

 private:
  // If the kernel refuses more, this is enough to say in the log that it is full.
  static constexpr size_t kMemoryAhead = 3 << 20;

  struct Buffer {
    explicit Buffer(size_t capacity) : memory(kMemoryAhead + 1, capacity) {}

    format::Bytes bytes() const { return {memory.data(), size}; }

    // Memory that is kept would be copied into every fork.
    void clear() {
      if (size.exchange(0) != 0) memory.reset();
    }

    GrowingMapping memory;
    std::atomic<size_t> size = 0;
  };

  void lower_limit(size_t wanted) {
    for (size_t limit = limit_; wanted < limit && !limit_.compare_exchange_weak(limit, wanted);) {
    }
  }

  size_t capacity_;
  Buffer first_;
  Buffer second_;
  Buffer* filling_ = &first_;
  Buffer* handed_over_ = &second_;
  std::atomic<size_t> limit_ = capacity_;  // Of `filling_`.
  size_t seen_ = 0;
};

}  // namespace heapreel::preload
