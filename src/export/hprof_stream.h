#pragma once

// The framing of an HPROF file: big-endian numbers, 8-byte ids, and heap records packed into segments.

#include <cstdint>
#include <unordered_map>

#include "export/output_file.h"

namespace heapreel::exports {

class HprofStream {
 public:
  enum class Record : uint8_t {
    kText = 1,
    kLoadClass = 2,
    kFrame = 4,
    kTrace = 5,
    kHeapSegment = 0x1c,
    kHeapEnd = 0x2c
  };
  enum class HeapRecord : uint8_t {
    kJniGlobalRoot = 1,
    kJniLocalRoot = 2,
    kFrameRoot = 3,
    kClassRoot = 5,
    kThreadRoot = 8,
    kClass = 0x20,
    kInstance = 0x21,
    kObjectArray = 0x22,
    kPrimitiveArray = 0x23,
    kUnknownRoot = 0xff,
  };

  // A segment's length has 32 bits, and a heap record cannot span two.
  static constexpr uint64_t kMaxHeapRecordSize = UINT32_MAX - 1;

  HprofStream(OutputFile& out, uint64_t unix_ms);

  // Each is followed by exactly `size` bytes. All plain records come before the first heap record.
  void begin(Record tag, uint32_t size);
  void begin(HeapRecord tag, uint64_t size);
  void finish();

  // The id of a name, which is written as a plain record the first time.
  uint64_t text_id(const std::string& text);

  // The low `width` bytes of `value`.
  void number(uint64_t value, uint32_t width);
  void u1(uint64_t value) { number(value, 1); }
  void u2(uint64_t value) { number(value, 2); }
  void u4(uint64_t value) { number(value, 4); }
  void id(uint64_t value) { number(value, 8); }
  // Little-endian items of `width` bytes each.
  void numbers(std::string_view items, uint32_t width);

 private:
  void flush();

  OutputFile& out_;
  std::string buffer_;
  bool in_segment_ = false;  // The buffer is a segment's body, and its header is yet to be written.
  std::unordered_map<std::string, uint64_t> text_ids_;
};

}  // namespace heapreel::exports
