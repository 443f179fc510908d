#include "analysis/writes/write_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/traces/epoch_trace.h"

namespace heapreel::analysis {
namespace {

// What decides a write's thread and stack within one epoch.
struct RawStack {
  format::Bytes thread;
  format::Bytes keys;
  Address pc;
  bool complete = false;

  bool operator==(const RawStack&) const = default;
  struct Hash {
    size_t operator()(const RawStack& raw) const {
      return std::hash<format::Bytes>()(raw.keys) * 31 + std::hash<format::Bytes>()(raw.thread);
    }
  };
};

}  // namespace

// Turns one epoch's frame keys into places, each key once.
class WriteStacks::EpochFrames {
 public:
  EpochFrames(WriteStacks& owner, uint64_t epoch, format::Bytes records)
      : owner_(owner), epoch_(epoch), code_(records) {}

  void resolve(const RawStack& raw, const format::Write& write, Stack& stack) {
    const size_t depth = raw.keys.size() / sizeof(uint64_t);
    size_t index = std::min<size_t>(write.described_frames, depth);
    stack = index > 0 ? innermost_places(write, raw.keys.substr(0, index * sizeof(uint64_t))) : Stack();
    for (; index < depth && stack.size() < kMaxDepth; ++index) {
      Known& known = known_at(raw.keys, index);
      if (!stack.empty() || known.frame.tier != format::Tier::kNative)
        stack.push_back(id(known, stack.empty() ? CodePlace::kSite : CodePlace::kCaller));
    }
    if (stack.empty()) return stack.push_back(CodePlace::kNoStack);
    if (index < depth || !raw.complete) stack.push_back(CodePlace::kUnknownCallers);
    std::reverse(stack.begin(), stack.end());
  }

 private:
  struct Known {
    StackFrame frame;
    std::array<uint32_t, 2> ids{};  // From kCaller on; 0 until asked for.
  };

  // For the frames that only the store's instruction can vouch for.
  const Stack& innermost_places(const format::Write& write, format::Bytes keys) {
    const auto [places, is_new] = innermost_.try_emplace({write.pc, keys});
    if (!is_new) return places->second;
    for (const StackFrame& frame : owner_.log_.decode_java(epoch_, write, code_, 0).frames) {
      Stack& stack = places->second;
      if (!stack.empty() || frame.tier != format::Tier::kNative)
        stack.push_back(owner_.id_of(stack.empty() ? CodePlace::kSite : CodePlace::kCaller, frame));
    }
    return places->second;
  }

  Known& known_at(format::Bytes keys, size_t index) {
    const auto [found, is_new] = known_.try_emplace(format::item_at<uint64_t>(keys, index));
    if (is_new)
      found->second.frame = code_.frames().resolve(keys.substr(index * sizeof(uint64_t), sizeof(uint64_t))).front();
    return found->second;
  }

  uint32_t id(Known& known, CodePlace::Kind kind) {
    uint32_t& cached = known.ids[kind - CodePlace::kCaller];
    if (cached == 0) cached = owner_.id_of(kind, known.frame);
    return cached;
  }

  WriteStacks& owner_;
  uint64_t epoch_;
  StreamCode code_;
  std::map<std::pair<Address, format::Bytes>, Stack> innermost_;
  std::unordered_map<uint64_t, Known> known_;
};

WriteStacks::WriteStacks(const format::Recording& recording)
    : recording_(recording),
      places_{{CodePlace::kNoStack}, {CodePlace::kUnknownCallers}, {CodePlace::kRareCallers}, {CodePlace::kRareSites}} {
}

uint32_t WriteStacks::id_of(CodePlace::Kind kind, const StackFrame& frame) {
  std::string key = fmt::format("{} {} {} {};{}", static_cast<int>(kind), kind == CodePlace::kCaller ? 0 : frame.line,
                                frame.class_name.size(), frame.class_name, frame.method);
  for (const StackFrame& candidate : frame.candidates) {
    if (kind == CodePlace::kSite) key += fmt::format(";{} {}", candidate.method, candidate.line);
  }
  const auto [found, is_new] = ids_.try_emplace(key, places_.size());
  if (is_new) places_.push_back({kind, frame});
  return found->second;
}

void WriteStacks::for_each_traced(uint64_t epoch, Visitor visit) {
  const EpochTrace trace(recording_, epoch);
  std::map<std::string, std::map<std::pair<const TracedSite*, uint64_t>, uint64_t>, std::less<>> by_thread;
  auto tally = by_thread.end();
  trace.for_each({}, [&](const TracedStore& store) {
    if (tally == by_thread.end() || tally->first != store.thread)
      tally = by_thread.try_emplace(std::string(store.thread)).first;
    ++tally->second[{store.site, store.stack}];
  });
  for (const auto& [thread, counts] : by_thread) {
    for (const auto& [key, stores] : counts) {
      const TraceNames::Stack whole = trace.names()->stack(*key.first, key.second);
      Stack stack;
      for (size_t depth = 0; depth < std::min(whole.frames.size(), kMaxDepth); ++depth)
        stack.push_back(id_of(depth == 0 ? CodePlace::kSite : CodePlace::kCaller, whole.frames[depth]));
      if (stack.size() < whole.frames.size() || whole.status != format::StackStatus::kComplete)
        stack.push_back(CodePlace::kUnknownCallers);
      std::reverse(stack.begin(), stack.end());
      visit(thread, stack, stores);
    }
  }
}

void WriteStacks::for_each(uint64_t epoch, Visitor visit) {
  if (recording_.entry(epoch).has(format::Stream::kTraceStores)) for_each_traced(epoch, visit);
  const std::string records = recording_.stream(epoch, format::Stream::kWrites);
  struct Tally {
    format::AnyRecord first;
    uint64_t writes = 0;
  };
  std::unordered_map<RawStack, Tally, RawStack::Hash> tallies;
  format::for_each_record(records, [&](const format::AnyRecord& record) {
    if (!record.is<format::Write>()) return;
    const auto write = record.as<format::Write>();
    const RawStack raw{write.thread_name, write.frames,
                       write.code == format::CodeKind::kCompiled ? write.pc : Address(),
                       write.stack_status == format::StackStatus::kComplete};
    ++tallies.try_emplace(raw, Tally{record}).first->second.writes;
  });

  EpochFrames frames(*this, epoch, records);
  Stack stack;
  for (const auto& [raw, tally] : tallies) {
    frames.resolve(raw, tally.first.as<format::Write>(), stack);
    visit(raw.thread, stack, tally.writes);
  }
}

}  // namespace heapreel::analysis
