#pragma once

#include "analysis/writes/compilation.h"
#include "analysis/writes/logged_write.h"
#include "base/function_ref.h"
#include "decoder/native_stacks.h"
#include "decoder/store_decoder.h"
#include "format/read/recording.h"

namespace heapreel::analysis {

// The first-touch log of a recording, one epoch at a time.
class WriteLog {
 public:
  explicit WriteLog(const format::Recording& recording) : recording_(recording) {}

  // In the order in which they were logged. `wanted` sees each record before the work of decoding it.
  void for_each(uint64_t epoch, FunctionRef<bool(const format::Write&)> wanted, FunctionRef<void(LoggedWrite)> visit);
  void for_each_of_collector(uint64_t epoch, FunctionRef<void(LoggedWrite)> visit);

  // For random access: an epoch's records, whose writes decode() then takes until the next load().
  std::string load(uint64_t epoch, format::Stream stream = format::Stream::kWrites);
  LoggedWrite decode(uint64_t epoch, const format::Write& write, const StreamCode& code);

  // These need no load(). The first gives no frames, and the second only Java's, with so many callers at most beyond
  // the innermost compilation.
  LoggedWrite decode_store(uint64_t epoch, const format::Write& write);
  LoggedWrite decode_java(uint64_t epoch, const format::Write& write, const StreamCode& code,
                          size_t callers = SIZE_MAX);

 private:
  static void add_java_frames(LoggedWrite& logged, const format::Write& write, const StreamCode& code, size_t callers);

  const format::Recording& recording_;
  decoder::StoreDecoder stores_;
  decoder::NativeStacks native_stacks_;
};

}  // namespace heapreel::analysis
