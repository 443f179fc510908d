#include "analysis/writes/write_log.h"

#include "analysis/writes/jit_position_check.h"

namespace heapreel::analysis {
namespace {

StackFrame frame_of(const decoder::NativeFrame& frame) {
  return {.is_java = false, .library = frame.library, .symbol = frame.symbol, .file = frame.file, .line = frame.line};
}

}  // namespace

std::string WriteLog::load(uint64_t epoch, format::Stream stream) {
  std::string records = recording_.stream(epoch, stream);
  std::vector<format::Library> libraries;
  format::for_each<format::Library>(records, [&](const format::Library& library) { libraries.push_back(library); });
  native_stacks_.set_libraries(libraries);
  return records;
}

LoggedWrite WriteLog::decode(uint64_t epoch, const format::Write& write, const FrameTable& frames) {
  LoggedWrite logged{.epoch = epoch,
                     .time_ns = write.time_ns,
                     .collections = write.collections,
                     .thread_id = write.thread_id,
                     .thread = std::string(write.thread_name),
                     .pc = write.pc,
                     .store = stores_.decode(write),
                     .stack_status = write.stack_status};
  logged.address = logged.store.address.value_or(write.address);
  if (logged.address == write.address && logged.store.width <= write.old_bytes.size()) {
    logged.old_bytes = write.old_bytes.substr(0, logged.store.width);
  }
  if (write.code == format::CodeKind::kNative) {
    for (const decoder::NativeFrame& frame : native_stacks_.unwind(write)) logged.frames.push_back(frame_of(frame));
  }
  const auto add = [&](std::vector<StackFrame>& stack, format::Bytes keys) {
    for (StackFrame& frame : frames.resolve(keys)) stack.push_back(std::move(frame));
  };
  if (!write.corrected_frames.empty()) {
    logged.corrected_frames = logged.frames;
    add(logged.corrected_frames, write.corrected_frames);
    add(logged.corrected_frames,
        write.frames.substr(std::min(write.frames.size(), write.described_frames * sizeof(uint64_t))));
  }
  add(logged.frames, write.frames);
  logged.described_frames = write.described_frames;
  logged.approximate = has_false_position(logged, nullptr);
  return logged;
}

void WriteLog::for_each(uint64_t epoch, FunctionRef<bool(const format::Write&)> wanted,
                        FunctionRef<void(LoggedWrite)> visit) {
  const std::string records = load(epoch);
  std::optional<FrameTable> frames;
  format::for_each<format::Write>(records, [&](const format::Write& write) {
    if (!wanted(write)) return;
    if (!frames) frames.emplace(records);
    visit(decode(epoch, write, *frames));
  });
}

void WriteLog::for_each_of_collector(uint64_t epoch, FunctionRef<void(LoggedWrite)> visit) {
  format::for_each<format::CollectorWrite>(load(epoch), [&](const format::CollectorWrite& write) {
    visit({.epoch = epoch,
           .time_ns = write.time_ns,
           .address = write.address,
           .collections = write.collections,
           .thread_id = write.thread_id,
           .thread = "(collector)",
           .pc = write.pc,
           .frames = {frame_of(native_stacks_.locate(write.pc))},
           .window = write.window});
  });
}

}  // namespace heapreel::analysis
