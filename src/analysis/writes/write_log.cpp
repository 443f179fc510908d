#include "analysis/writes/write_log.h"

#include "analysis/writes/line_proof.h"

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

LoggedWrite WriteLog::decode_store(uint64_t epoch, const format::Write& write) {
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
  return logged;
}

void WriteLog::add_java_frames(LoggedWrite& logged, const format::Write& write, const StreamCode& code,
                               size_t callers) {
  const size_t depth = write.frames.size() / sizeof(uint64_t);
  const size_t innermost = std::min<size_t>(std::max(write.described_frames, 1U), depth);
  const size_t wanted = innermost + std::min(callers, depth - innermost);
  const size_t first = logged.frames.size();
  for (StackFrame& frame : code.frames().resolve(write.frames.substr(0, wanted * sizeof(uint64_t))))
    logged.frames.push_back(std::move(frame));
  if (write.described_frames == 0 || depth == 0) return;
  const auto described = std::span(logged.frames).subspan(first, innermost);
  if (described.front().tier != format::Tier::kC1 && described.front().tier != format::Tier::kC2) return;

  // Release 0.1.0 did not say which code was compiled before it began, but that is nearly all the JDK's.
  const bool is_at_call = write.compilation != 0 ? write.described_at_call : described.back().is_in_jdk();
  logged.jit_account =
      std::make_shared<const JitAccount>(JitAccount{.first_frame = first,
                                                    .outer_frames = wanted - innermost,
                                                    .described = {described.begin(), described.end()},
                                                    .earlier = code.frames().resolve(write.earlier_frames),
                                                    .is_in_callee = write.code != format::CodeKind::kCompiled,
                                                    .may_describe_it = !is_at_call && write.position_refuted.empty(),
                                                    .code = code.compilation(write.compilation)});
  prove_line(logged, {});
}

LoggedWrite WriteLog::decode_java(uint64_t epoch, const format::Write& write, const StreamCode& code, size_t callers) {
  LoggedWrite logged = decode_store(epoch, write);
  add_java_frames(logged, write, code, callers);
  return logged;
}

LoggedWrite WriteLog::decode(uint64_t epoch, const format::Write& write, const StreamCode& code) {
  LoggedWrite logged = decode_store(epoch, write);
  if (write.code == format::CodeKind::kNative) {
    for (const decoder::NativeFrame& frame : native_stacks_.unwind(write)) logged.frames.push_back(frame_of(frame));
  }
  add_java_frames(logged, write, code, SIZE_MAX);
  return logged;
}

void WriteLog::for_each(uint64_t epoch, FunctionRef<bool(const format::Write&)> wanted,
                        FunctionRef<void(LoggedWrite)> visit) {
  const std::string records = load(epoch);
  std::optional<StreamCode> code;
  format::for_each<format::Write>(records, [&](const format::Write& write) {
    if (!wanted(write)) return;
    if (!code) code.emplace(records);
    visit(decode(epoch, write, *code));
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
