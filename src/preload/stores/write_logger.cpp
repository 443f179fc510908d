#include "preload/stores/write_logger.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "hotspot/code/bytecodes.h"
#include "memory/live_memory.h"
#include "preload/pages/raw_syscall.h"

namespace heapreel::preload {
namespace {

constexpr size_t kMaxFrames = 128;
constexpr size_t kMaxInlinedFrames = 32;
constexpr uint64_t kMaxNativeStack = 8 << 10;

}  // namespace

WriteLogger::WriteLogger(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordLog& log)
    : vm_(vm), objects_(objects), log_(log) {
  Address self;
  vm.threads.for_each([&](Address thread) {
    if (vm.threads.kernel_id(thread) == static_cast<uint32_t>(own_thread_id())) self = thread;
  });
  // HotSpot keeps each thread's own structure under a pthread key that it does not export.
  while (!self || current_thread() != self) {
    if (++thread_key_ == PTHREAD_KEYS_MAX)
      throw Error("this HotSpot release is not supported: its threads cannot be told apart");
  }
}

bool WriteLogger::on_collector_thread() const {
  const Address thread = current_thread();
  return thread && !vm_.threads.is_java_thread(thread);
}

format::Bytes WriteLogger::thread_name(Address thread, std::span<char> buffer) const {
  const Address mounted = thread ? vm_.threads.mounted_object(thread) : Address();
  const Address object = mounted || !thread ? mounted : vm_.threads.object(thread);
  if (const format::Bytes name = object ? objects_.thread_name(object, buffer) : ""; !name.empty()) return name;
  return prctl(PR_GET_NAME, buffer.data()) == 0 ? buffer.data() : "";
}

format::Bytes WriteLogger::native_stack(Address thread, Address sp) const {
  const Address java_frames = thread ? vm_.threads.anchor(thread).sp : Address();
  const Address limit = java_frames > sp ? std::min(java_frames, sp + kMaxNativeStack) : sp + kMaxNativeStack;
  Address end = sp;
  while (end < limit && vm_.structs.memory().load<char>(end)) end = std::min(limit, end.page_floor() + kPageSize);
  return {static_cast<const char*>(memory::as_pointer(sp)), end - sp};
}

// The generation is no seed: XXH3 gives one hash to short inputs whose few bits of difference cancel the seed's.
uint64_t WriteLogger::memo_key(uint64_t place, const hotspot::Blob& blob) const {
  const std::array<uint64_t, 3> identity = {place, vm_.code.compile_id(blob), generation_};
  return hash(format::as_bytes(std::span(identity)));
}

// The interpreter steps past a monitorenter before it takes the lock.
int32_t WriteLogger::bci_of_compare_and_set(const hotspot::JavaFrame& frame, Address pc) const {
  const auto code = frame.tier == format::Tier::kInterpreted ? vm_.metadata.bytecodes(frame.method) : std::nullopt;
  if (!code || frame.bci <= 0) return frame.bci;
  const auto [previous, opcode] =
      vm_.structs.memory().load_or_zero<std::array<uint8_t, 2>>(code->begin + frame.bci - 1);
  if (previous != hotspot::kMonitorEnter || opcode == hotspot::kMonitorExit || hotspot::returns(opcode))
    return frame.bci;
  // In the VM's own code, it may also be the lock of a class that the next bytecode initialises.
  const bool may_initialise = opcode >= hotspot::kGetStatic && opcode < hotspot::kMonitorEnter;
  return may_initialise && !vm_.code.in_interpreter(pc) ? -1 : frame.bci - 1;
}

hotspot::JavaFrame WriteLogger::walk(Address thread, const hotspot::Interrupted* interrupted, bool is_compare_and_set,
                                     std::span<uint64_t> keys, format::Write& write) {
  hotspot::JavaFrame innermost;
  size_t depth = 0;
  Address call_pc;
  uint64_t call = 0;
  size_t call_depth = 0;
  const auto recall = [&](Address pc, const hotspot::Blob& blob) {
    call_pc = pc;
    call = memo_key(pc.value, blob);
    call_depth = depth;
    depth += calls_.recall(call, keys.subspan(depth));
    return depth != call_depth;
  };
  const auto visit = [&](hotspot::JavaFrame frame) {
    if (depth == 0 && is_compare_and_set) frame.bci = bci_of_compare_and_set(frame, interrupted->pc);
    const uint64_t key = depth < keys.size() ? frames_.key_for(frame, generation_, log_) : 0;
    if (key == 0) return false;
    if (depth == 0) innermost = frame;
    if (frame.sp == innermost.sp && !frame.at_safepoint) ++write.described_frames;
    keys[depth++] = key;
    // A deoptimised frame returns to a handler that all calls of its method share, and so is not at its point.
    if (frame.at_safepoint && frame.scope.caller == 0 && vm_.code.is_at(frame.blob, frame.point, call_pc)) {
      calls_.remember(call, keys.subspan(call_depth, depth - call_depth));
    }
    return true;
  };
  write.stack_status = vm_.stacks.walk(thread, interrupted, visit, recall);
  write.frames = format::as_bytes(keys.first(depth));
  return innermost;
}

format::Write WriteLogger::walk_from_call(std::span<uint64_t> keys) {
  format::Write write;
  walk(current_thread(), nullptr, false, keys, write);
  return write;
}

format::Bytes WriteLogger::frames_before(const hotspot::JavaFrame& innermost, std::span<uint64_t> keys) {
  const hotspot::Blob& blob = innermost.blob;
  hotspot::DebugPoint described = innermost.point;
  if (described.scope == 0) described.pc_offset = INT32_MAX;
  const uint64_t memo = memo_key(described.pc_offset, blob);
  size_t count = calls_.recall(memo, keys);
  if (count > 0) return format::as_bytes(keys.first(count));

  for (uint32_t offset = vm_.code.point_before(blob, described).value_or(hotspot::DebugPoint()).scope; offset != 0;) {
    const auto scope = vm_.code.scope(blob, offset);
    if (!scope || count == keys.size()) return {};
    const hotspot::JavaFrame frame{.method = scope->method, .bci = std::max(scope->bci, 0), .tier = innermost.tier};
    keys[count] = frames_.key_for(frame, generation_, log_);
    if (keys[count++] == 0) return {};
    offset = scope->caller;
  }
  calls_.remember(memo, keys.first(count));
  return format::as_bytes(keys.first(count));
}

void WriteLogger::note_compilation(const hotspot::JavaFrame& innermost, format::Write& write,
                                   std::span<uint64_t> keys) {
  if (!innermost.blob.address || innermost.tier == format::Tier::kNative || innermost.at_safepoint) return;
  const bool has_positions = vm_.code.has_positions(innermost.blob);
  write.compilation = vm_.code.compile_id(innermost.blob);
  write.described_at_call = !has_positions || vm_.code.may_follow_call(innermost.blob, innermost.point);
  const bool is_c1 = innermost.tier == format::Tier::kC1;
  // A proof in C1's code rests on positions, and one in C2's does not.
  if (is_c1 && !has_positions) return;
  compilations_.note_store_from(innermost.blob);
  if (is_c1) write.earlier_frames = frames_before(innermost, keys);
}

bool WriteLogger::describe(format::Write write, ucontext_t& context, bool objects_are_moving,
                           FunctionRef<bool(format::Write&, Instruction&)> use) {
  const Address thread = on_collector_thread() ? Address() : current_thread();
  const hotspot::Interrupted interrupted{Address(context.uc_mcontext.gregs[REG_RIP]), registers_of(context)};
  std::array<char, 256> name;
  write.thread_id = thread ? vm_.threads.kernel_id(thread) : own_thread_id();
  write.thread_name = thread_name(objects_are_moving ? Address() : thread, name);
  write.pc = interrupted.pc;
  write.code = vm_.stacks.code_kind(write.pc);
  write.registers = format::as_bytes(std::span(interrupted.registers));
  if (write.code == format::CodeKind::kNative) {
    write.native_stack = native_stack(thread, Address(interrupted.registers[format::kRsp]));
  }

  Instruction instruction(context);
  std::array<uint64_t, kMaxFrames> keys;
  const hotspot::JavaFrame innermost =
      thread ? walk(thread, &interrupted, instruction.compare_width() != 0, keys, write) : hotspot::JavaFrame();

  std::array<uint64_t, kMaxInlinedFrames> earlier;
  note_compilation(innermost, write, earlier);
  std::array<char, 64> vector;
  write.instruction = instruction.bytes();
  if (instruction.may_store_vector()) {
    write.vector_register = instruction.encoding().reg;
    write.vector_value = vector_register(context, write.vector_register, vector);
  }
  return use(write, instruction);
}

bool WriteLogger::log_write(const format::Write& write, ucontext_t& context, bool objects_are_moving,
                            FunctionRef<bool()> open_page) {
  return describe(write, context, objects_are_moving, [&](format::Write& whole, Instruction& instruction) {
    if (open_page()) whole.compare_and_set = instruction.run_compare_and_set(whole.address);
    return log_.put(whole);
  });
}

uint64_t WriteLogger::log_site(const format::Write& write, ucontext_t& context) {
  uint64_t key = 0;
  describe(write, context, false, [&](format::Write& site, Instruction& /*instruction*/) {
    const std::array<uint64_t, 4> identity = {site.pc.value, site.thread_id,
                                              uint64_t{site.compilation} << 8 | static_cast<uint8_t>(site.stack_status),
                                              Address::of(site.native_stack.data()).value};
    key = heapreel::hash(format::as_bytes(std::span(identity)), generation_);
    for (const format::Bytes part : {site.thread_name, site.frames, site.native_stack}) key = heapreel::hash(part, key);
    site.site = key |= 1;
    uint64_t& seen = seen_sites_.as<uint64_t>()[(key >> 1) % seen_sites_.as<uint64_t>().size()];
    if (seen != key && log_.put(site)) seen = key;
    return true;
  });
  return key;
}

}  // namespace heapreel::preload
