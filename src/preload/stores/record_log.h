#pragma once

#include <atomic>
#include <utility>

#include "base/mapping.h"
#include "format/wire.h"

namespace heapreel::preload {

// Records on their way to the next child. They are kept until it has committed them, so a lost child loses none.
// reserve() is safe in the handler, on many threads at a time.
class RecordLog final : public format::RecordSink {
 public:
  explicit RecordLog(size_t capacity) : first_(capacity), second_(capacity) {}

  char* reserve(size_t size) override { return filling_->reserve(size); }

  size_t room() const { return filling_->memory.as<char>().size() - filling_->size; }

  // What was added since the last call or hand-over. Nobody may be writing.
  format::Bytes take_recent() { return filling_->bytes().substr(std::exchange(seen_, filling_->size)); }

  // All that is not yet committed. Nobody may be writing.
  format::Bytes hand_over() {
    if (handed_over_->size == 0) {
      std::swap(filling_, handed_over_);
    } else if (char* room = handed_over_->reserve(filling_->size)) {
      filling_->bytes().copy(room, filling_->size);
      filling_->clear();
    }
    seen_ = filling_->size;
    return handed_over_->bytes();
  }

  void drop_committed() { handed_over_->clear(); }

 private:
  struct Buffer {
    explicit Buffer(size_t capacity) : memory(capacity) {}

    char* reserve(size_t wanted) {
      size_t start = size;
      do {
        if (wanted > memory.as<char>().size() - start) return nullptr;
      } while (!size.compare_exchange_weak(start, start + wanted));
      return memory.as<char>().data() + start;
    }

    format::Bytes bytes() const { return {memory.as<char>().data(), size}; }

    // Memory that is kept would be copied into every fork.
    void clear() {
      if (size.exchange(0) != 0) memory.release_from(0);
    }

    Mapping memory;
    std::atomic<size_t> size = 0;
  };

  Buffer first_;
  Buffer second_;
  Buffer* filling_ = &first_;
  Buffer* handed_over_ = &second_;
  size_t seen_ = 0;
};

}  // namespace heapreel::preload
