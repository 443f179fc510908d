#include "analysis/writes/fleeting_sites.h"

#include <fmt/format.h>

#include <algorithm>

#include "memory/epoch_memory.h"

namespace heapreel::analysis {
namespace {

// Reading an epoch takes about as long as reading this many stores.
constexpr uint64_t kStoresPerEpochRead = 50;

std::string line_key(const StackFrame& frame) {
  return fmt::format("{} {} {}", frame.class_name, frame.method, frame.line);
}

std::vector<std::string> possible_lines(const LoggedWrite& write) {
  const StackFrame* const frame = write.java_frame();
  std::vector<std::string> lines;
  if (frame == nullptr) return lines;
  if (frame->candidates.empty()) lines.push_back(line_key(*frame));
  for (const StackFrame& candidate : frame->candidates) lines.push_back(line_key(candidate));
  return lines;
}

// The JDK's stores serve all kinds of code, so they count as those of the program's line that led to them.
const StackFrame* program_caller(const LoggedWrite& write) {
  const StackFrame* const frame = write.java_frame();
  const size_t position = program_frame_of(write.frames);
  return frame != nullptr && frame->is_in_jdk() && position < write.frames.size() ? &write.frames[position] : nullptr;
}

bool may_be_same_line(const StackFrame* one, const StackFrame* other) {
  if (one == nullptr || other == nullptr) return true;
  return one->is_in_method_of(*other) && (one->line == other->line || one->line < 0 || other->line < 0);
}

// Whether the state that ends the store's epoch is seen to hold something else where it went.
bool was_overwritten(const LoggedWrite& write, hotspot::Type type, const hotspot::ObjectReader& reader,
                     const memory::Memory& end, const Relocations& moves) {
  const size_t size = reader.size_of(type);
  const std::optional<uint64_t> stored = write.stored_at(write.address, size);
  const Whereabouts slot = moves.forward(write.address, write.collections);
  uint64_t held = 0;
  if (!stored || !slot.known() || !end.read(slot.address, &held, size)) return false;

  const hotspot::Value value = reader.decode(type, *stored);
  if (!value.is_reference() || !value.address()) return held != *stored;
  const Whereabouts target = moves.forward(value.address(), write.collections);
  const Address now = reader.decode(type, held).address();
  return target.kind == Whereabouts::Kind::kUnknown ? !now : !target.known() || target.address != now;
}

}  // namespace

struct FleetingSites::Question {
  const State& state;
  hotspot::Type type;
  StoreFacts facts;
  std::vector<std::string> lines;
  const StackFrame* caller;
  std::string key;
};

FleetingSites::Touches::Touches(const format::Recording& recording, uint64_t number, WriteLog& log)
    : epoch(number), records(recording.stream(number, format::Stream::kWrites)), code(records) {
  // What the state after a gap holds tells nothing of the stores before it.
  if (recording.entry(epoch).has(format::IndexEntry::kAfterGap)) return;
  std::map<std::pair<Address, format::Bytes>, size_t> positions;
  format::for_each<format::Write>(records, [&](const format::Write& write) {
    const auto [position, is_new] =
        positions.try_emplace({write.pc, write.frames.substr(0, sizeof(uint64_t))}, instructions.size());
    if (is_new) {
      instructions.push_back({log.decode_java(epoch, write, code, 0)});
      for (std::string& line : possible_lines(instructions.back().first)) by_line.emplace(line, position->second);
    }
    instructions[position->second].writes.push_back(write);
  });
}

void FleetingSites::take_sample() {
  uint64_t total = 0;
  for (const format::IndexEntry& entry : recording_.epochs()) total += entry.first_touches + kStoresPerEpochRead;
  const uint64_t stride = total / kSampledStores + 1;
  sample_.emplace();
  uint64_t taken = 0;
  for (size_t index = stride / 2; index < recording_.epochs().size() && taken < kSampledStores; index += stride) {
    const format::IndexEntry& entry = recording_.epochs()[index];
    taken += entry.first_touches;
    if (entry.first_touches > 0) sample_->try_emplace(entry.epoch, recording_, entry.epoch, log_);
  }
}

bool FleetingSites::has_fleeting_store(Touches& touches, const Question& question) {
  const auto shares_a_line = [&](LoggedWrite& write) {
    prove_line(write, question.facts);
    const std::vector<std::string> lines = possible_lines(write);
    return std::find_first_of(lines.begin(), lines.end(), question.lines.begin(), question.lines.end()) != lines.end();
  };
  std::vector<size_t> suspects;
  for (const std::string& line : question.lines) {
    const auto [first, last] = touches.by_line.equal_range(line);
    for (auto each = first; each != last; ++each) {
      if (shares_a_line(touches.instructions[each->second].first)) suspects.push_back(each->second);
    }
  }
  if (suspects.empty()) return false;

  Timeline& timeline = *question.state.timeline();
  const memory::EpochMemory end(timeline.pages(), touches.epoch);
  if (!touches.moves) touches.moves = timeline.relocations(touches.epoch);
  for (const size_t suspect : suspects) {
    for (const format::Write& write : touches.instructions[suspect].writes) {
      const LoggedWrite store = log_.decode_store(touches.epoch, write);
      if (was_overwritten(store, question.type, question.state.objects(), end, *touches.moves) &&
          may_be_same_line(question.caller, program_caller(log_.decode_java(touches.epoch, write, touches.code)))) {
        return true;
      }
    }
  }
  return false;
}

bool FleetingSites::is_fleeting(const State& state, const LoggedWrite& write, const hotspot::Slot& slot) {
  Question question{state, slot.type, StoreFacts::of_slot(slot, {}), possible_lines(write), program_caller(write)};
  question.facts.element.reset();
  question.facts.may_be_new = false;
  question.key = fmt::format("{} {} {} {}", fmt::join(question.lines, " "), question.facts.field_offset.value_or(0),
                             name_of(slot.type), question.caller != nullptr ? line_key(*question.caller) : "");
  const auto shows_it = [&](Touches& touches) {
    const auto known = touches.verdicts.find(question.key);
    if (known != touches.verdicts.end()) return known->second;
    return touches.verdicts[question.key] = has_fleeting_store(touches, question);
  };

  if (!sample_) take_sample();
  for (auto& [epoch, touches] : *sample_) {
    if (shows_it(touches)) return true;
  }
  if (sample_->contains(state.epoch())) return false;
  if (!latest_ || latest_->epoch != state.epoch()) latest_.emplace(recording_, state.epoch(), log_);
  return shows_it(*latest_);
}

}  // namespace heapreel::analysis
