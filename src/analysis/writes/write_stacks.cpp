#include "analysis/writes/write_stacks.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/writes/jit_position_check.h"

namespace heapreel::analysis {
namespace {

// What decides a write's thread and stack within one epoch.
struct RawStack {
  format::Bytes thread;
  format::Bytes keys;
  bool in_native_code = false;
  bool complete = false;
  bool corrected = false;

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
  EpochFrames(WriteStacks& owner, format::Bytes records) : owner_(owner), table_(records) {}

  void resolve(const RawStack& raw, Stack& stack) {
    stack.clear();
    const size_t depth = raw.keys.size() / sizeof(uint64_t);
    size_t index = 0;
    for (; index < depth && stack.size() < kMaxDepth; ++index) {
      Known& known = known_at(raw.keys, index);
      if (!stack.empty()) {
        stack.push_back(id(known, CodePlace::kCaller));
      } else if (known.frame.tier != format::Tier::kNative) {
        const bool near = index == 0 && !raw.in_native_code && (raw.corrected || is_misplaced(known));
        stack.push_back(id(known, near ? CodePlace::kNearSite : CodePlace::kSite));
      }
    }
    if (stack.empty()) return stack.push_back(CodePlace::kNoStack);
    if (index < depth || !raw.complete) stack.push_back(CodePlace::kUnknownCallers);
    std::reverse(stack.begin(), stack.end());
  }

 private:
  struct Known {
    StackFrame frame;
    std::array<uint32_t, 3> ids{};  // From kCaller on; 0 until asked for.
    std::optional<bool> misplaced;
  };

  Known& known_at(format::Bytes keys, size_t index) {
    const auto [found, is_new] = known_.try_emplace(format::item_at<uint64_t>(keys, index));
    if (is_new) found->second.frame = table_.resolve(keys.substr(index * sizeof(uint64_t), sizeof(uint64_t))).front();
    return found->second;
  }

  uint32_t id(Known& known, CodePlace::Kind kind) {
    uint32_t& cached = known.ids[kind - CodePlace::kCaller];
    if (cached == 0) cached = owner_.id_of(kind, known.frame);
    return cached;
  }

  static bool is_misplaced(Known& known) {
    if (!known.misplaced) known.misplaced = has_false_position({.frames = {known.frame}}, nullptr);
    return *known.misplaced;
  }

  WriteStacks& owner_;
  FrameTable table_;
  std::unordered_map<uint64_t, Known> known_;
};

WriteStacks::WriteStacks(const format::Recording& recording)
    : recording_(recording),
      places_{{CodePlace::kNoStack}, {CodePlace::kUnknownCallers}, {CodePlace::kRareCallers}, {CodePlace::kRareSites}} {
}

uint32_t WriteStacks::id_of(CodePlace::Kind kind, const StackFrame& frame) {
  const std::string key =
      fmt::format("{} {} {} {};{}", static_cast<int>(kind), kind == CodePlace::kCaller ? 0 : frame.line,
                  frame.class_name.size(), frame.class_name, frame.method);
  const auto [found, is_new] = ids_.try_emplace(key, places_.size());
  if (is_new) places_.push_back({kind, frame});
  return found->second;
}

void WriteStacks::for_each(uint64_t epoch, Visitor visit) {
  const std::string records = recording_.stream(epoch, format::Stream::kWrites);
  std::unordered_map<RawStack, uint64_t, RawStack::Hash> counts;
  format::for_each<format::Write>(records, [&](const format::Write& write) {
    ++counts[{write.thread_name, write.frames, write.code == format::CodeKind::kNative,
              write.stack_status == format::StackStatus::kComplete, !write.corrected_frames.empty()}];
  });
  EpochFrames frames(*this, records);
  Stack stack;
  for (const auto& [raw, writes] : counts) {
    frames.resolve(raw, stack);
    visit(raw.thread, stack, writes);
  }
}

}  // namespace heapreel::analysis
