#include "export/hprof_stream.h"

#include <algorithm>

namespace heapreel::exports {
namespace {

constexpr size_t kSegmentSize = 1 << 20;

void append_number(std::string& bytes, uint64_t value, uint32_t width) {
  const uint64_t swapped = __builtin_bswap64(value);
  bytes.append(reinterpret_cast<const char*>(&swapped) + sizeof swapped - width, width);
}

std::string record_header(HprofStream::Record tag, uint64_t size) {
  std::string header(1, static_cast<char>(tag));
  append_number(header, 0, 4);  // Microseconds since the file's time.
  append_number(header, size, 4);
  return header;
}

}  // namespace

HprofStream::HprofStream(OutputFile& out, uint64_t unix_ms) : out_(out), buffer_("JAVA PROFILE 1.0.2") {
  u1(0);
  u4(sizeof(uint64_t));
  number(unix_ms, 8);
}

void HprofStream::flush() {
  if (in_segment_) out_.write(record_header(Record::kHeapSegment, buffer_.size()));
  out_.write(buffer_);
  buffer_.clear();
  in_segment_ = false;
}

void HprofStream::begin(Record tag, uint32_t size) {
  if (in_segment_) flush();
  buffer_ += record_header(tag, size);
}

void HprofStream::begin(HeapRecord tag, uint64_t size) {
  if (!in_segment_ || buffer_.size() + 1 + size > kSegmentSize) flush();
  // A large record gets a segment of its own, whose length is known now, so it need not be held in memory.
  in_segment_ = 1 + size <= kSegmentSize;
  if (!in_segment_) buffer_ += record_header(Record::kHeapSegment, 1 + size);
  u1(static_cast<uint8_t>(tag));
}

void HprofStream::finish() {
  begin(Record::kHeapEnd, 0);
  flush();
}

uint64_t HprofStream::text_id(const std::string& text) {
  const auto [entry, added] = text_ids_.try_emplace(text, text_ids_.size() + 1);
  if (added) {
    begin(Record::kText, sizeof(uint64_t) + text.size());
    id(entry->second);
    buffer_ += text;
  }
  return entry->second;
}

void HprofStream::number(uint64_t value, uint32_t width) {
  append_number(buffer_, value, width);
  if (!in_segment_ && buffer_.size() >= kSegmentSize) flush();
}

void HprofStream::numbers(std::string_view items, uint32_t width) {
  buffer_ += items;
  for (auto item = buffer_.end() - std::ssize(items); width > 1 && item != buffer_.end(); item += width) {
    std::reverse(item, item + width);
  }
  if (!in_segment_ && buffer_.size() >= kSegmentSize) flush();
}

}  // namespace heapreel::exports
