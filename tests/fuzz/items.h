#pragma once

// The input of the recording and object fuzzers: the format's own records, and a few more that stand for the rest of a
// recording. A mutation changes one of them and keeps the framing, so nearly every input gets to the decoders.

#include <vector>

#include "format/files.h"

namespace heapreel::fuzz {

inline constexpr Address kHeapStart(0xf000'0000);
inline constexpr AddressRange kHeap{kHeapStart, kHeapStart + (1 << 20)};
// The bytes of the heap that an input can set. The rest is missing.
inline constexpr uint64_t kImageSize = 3 * kPageSize;

struct HeapBytes {
  static constexpr uint64_t kTag = 100;
  uint64_t offset = 0;
  format::Bytes bytes;
  static void fields(auto& self, auto& archive) { archive(self.offset, self.bytes); }
};

struct EpochEnd {
  static constexpr uint64_t kTag = 101;
  uint64_t epoch = 0;
  uint8_t flags = 0;
  format::Cause cause{};
  uint64_t time_ns = 0;
  uint32_t collections = 0;
  static void fields(auto& self, auto& archive) {
    archive(self.epoch, self.flags, self.cause, self.time_ns, self.collections);
  }
};

// Overwrites bytes of a finished recording. Checksums are then made to fit.
struct FilePatch {
  static constexpr uint64_t kTag = 102;
  bool in_index = false;
  uint64_t block = 0;  // Or the entry of the index.
  uint64_t offset = 0;
  format::Bytes bytes;
  static void fields(auto& self, auto& archive) { archive(self.in_index, self.block, self.offset, self.bytes); }
};

// Its body is a PATH to ask about.
inline constexpr uint64_t kQuestionTag = 103;

struct Item {
  uint64_t tag = 0;
  std::string body;

  format::AnyRecord record() const { return {tag, body}; }
};

// Stops at the first broken frame.
std::vector<Item> split_items(format::Bytes input);
std::string framed(const Item& item);

// The records of `items` that belong in a stream.
std::string stream_of(std::span<const Item> items, format::Stream stream);
// Copies every HeapBytes into `image`, which has kImageSize bytes.
void apply_heap_bytes(std::span<const Item> items, std::string& image);
// The last few questions.
std::vector<std::string> questions_of(std::span<const Item> items);

template <class Record>
Record last_of(std::span<const Item> items) {
  Record last{};
  for (const Item& item : items) {
    if (item.record().is<Record>()) last = item.record().as<Record>();
  }
  return last;
}

}  // namespace heapreel::fuzz
