#include "hotspot/code/inlining.h"

#include <algorithm>

namespace heapreel::hotspot {

InlineChain InlineChain::at(const CodeCache& code, const Blob& blob, const DebugPoint& point) {
  InlineChain chain;
  for (uint32_t offset = point.scope; offset != 0;) {
    const auto scope = code.scope(blob, offset);
    if (!scope || chain.size == kCapacity) return {};
    chain.levels[chain.size++] = {scope->method, scope->bci};
    offset = scope->caller;
  }
  std::reverse(chain.levels.begin(), chain.levels.begin() + chain.size);
  return chain;
}

CallTraces::CallTraces(const CodeCache& code, const Blob& blob, const InlineChain& chain, const BytecodeReader& reader)
    : is_whole_(true) {
  const size_t level = chain.size - 1;
  code.for_each_point(blob, [&](const DebugPoint& point) {
    const InlineChain other = InlineChain::at(code, blob, point);
    if (other.size <= level || !std::ranges::equal(other.all().first(level), chain.all().first(level))) return;
    const auto [method, bci] = other.levels[level];
    if (method != chain.levels[level].method || bci < 0 || !is_call(reader.opcode(bci))) return;
    Trace* const trace = find_or_add(bci);
    if (trace == nullptr) return;
    if (other.size == chain.size) {
      trace->is_real_call |= code.is_after_call(blob, point);
      return;
    }
    trace->inlines_several |= trace->inlined && trace->inlined != other.levels[level + 1].method;
    trace->inlined = other.levels[level + 1].method;
  });
}

CallTraces::Trace* CallTraces::find_or_add(int32_t bci) {
  for (Trace& trace : std::span(traces_).first(size_)) {
    if (trace.bci == bci) return &trace;
  }
  is_whole_ &= size_ < traces_.size();
  return is_whole_ ? &(traces_[size_++] = {.bci = bci, .is_described = true}) : nullptr;
}

CallTraces::Trace CallTraces::at(int32_t bci) const {
  for (const Trace& trace : std::span(traces_).first(size_)) {
    if (trace.bci == bci) return trace;
  }
  return {.bci = bci, .is_described = !is_whole_};
}

}  // namespace heapreel::hotspot
