#pragma once

#include <deque>

#include "analysis/writes/write_log.h"
#include "base/function_ref.h"
#include "format/read/recording.h"

namespace heapreel::analysis {

// One box of a flame graph.
struct CodePlace {
  // The first four stand for frames that are not there, and are also their own ids.
  enum Kind : uint8_t { kNoStack, kUnknownCallers, kRareCallers, kRareSites, kCaller, kSite };
  Kind kind{};
  StackFrame frame;  // A caller is a whole method, so its line means nothing.
};

// The first touches and traced stores as stacks of small numbers. It decodes one store for each instruction and unwinds
// no native code, so it is quick.
class WriteStacks {
 public:
  // Ids of places, outermost first. The last is the site: the innermost Java frame that is not a native method.
  using Stack = std::vector<uint32_t>;
  using Visitor = FunctionRef<void(std::string_view thread, const Stack& stack, uint64_t writes)>;
  static constexpr size_t kMaxDepth = 200;

  explicit WriteStacks(const format::Recording& recording);

  // A thread and a stack may come more than once.
  void for_each(uint64_t epoch, Visitor visit);
  const CodePlace& place(uint32_t id) const { return places_[id]; }

 private:
  class EpochFrames;
  void for_each_traced(uint64_t epoch, Visitor visit);
  uint32_t id_of(CodePlace::Kind kind, const StackFrame& frame);

  const format::Recording& recording_;
  WriteLog log_{recording_};
  std::deque<CodePlace> places_;
  std::unordered_map<std::string, uint32_t> ids_;
};

}  // namespace heapreel::analysis
