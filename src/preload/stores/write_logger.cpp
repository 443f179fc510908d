#include "preload/stores/write_logger.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "memory/live_memory.h"

namespace heapreel::preload {
namespace {

constexpr size_t kMaxFrames = 128;
constexpr uint64_t kMaxNativeStack = 8 << 10;

}  // namespace

WriteLogger::WriteLogger(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, RecordLog& log)
    : vm_(vm), objects_(objects), log_(log) {
  Address self;
  vm.threads.for_each([&](Address thread) {
    if (vm.threads.kernel_id(thread) == static_cast<uint32_t>(gettid())) self = thread;
    const Address type = vm.structs.memory().pointer(thread);
    if (std::count(java_thread_types_.begin(), java_thread_types_.end(), type) == 0) java_thread_types_.push_back(type);
  });
  // HotSpot keeps each thread's own structure under a pthread key that it does not export.
  while (!self || current_thread() != self) {
    if (++thread_key_ == PTHREAD_KEYS_MAX)
      throw Error("this HotSpot release is not supported: its threads cannot be told apart");
  }
}

bool WriteLogger::on_collector_thread() const {
  const Address thread = current_thread();
  return thread &&
         std::count(java_thread_types_.begin(), java_thread_types_.end(), vm_.structs.memory().pointer(thread)) == 0;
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

hotspot::JavaFrame WriteLogger::walk(Address thread, const hotspot::Interrupted& interrupted, std::span<uint64_t> keys,
                                     format::Write& write) {
  hotspot::JavaFrame innermost;
  size_t depth = 0;
  Address call_pc;
  uint64_t call = 0;
  size_t call_depth = 0;
  const auto recall = [&](Address pc, const hotspot::Blob& blob) {
    const std::array<uint64_t, 2> identity = {pc.value, vm_.code.compile_id(blob)};
    call_pc = pc;
    call = heapreel::hash(format::as_bytes(std::span(identity)), generation_);
    call_depth = depth;
    depth += calls_.recall(call, keys.subspan(depth));
    return depth != call_depth;
  };
  const auto visit = [&](const hotspot::JavaFrame& frame) {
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
  write.stack_status = vm_.stacks.walk(thread, &interrupted, visit, recall);
  write.frames = format::as_bytes(keys.first(depth));
  return innermost;
}

// The reader can check any description but that of an intrinsic, which is enough for a first touch.
bool WriteLogger::needs_checking(const hotspot::JavaFrame& innermost, Purpose purpose) const {
  if (!innermost.blob.address || innermost.tier == format::Tier::kNative || innermost.at_safepoint) return false;
  return purpose == Purpose::kWatch ||
         (innermost.bci >= 0 && vm_.metadata.is_intrinsic(vm_.metadata.callee_at(innermost.method, innermost.bci)));
}

format::Bytes WriteLogger::corrected_frames(const hotspot::JavaFrame& innermost, Address pc, hotspot::StoreShape shape,
                                            Purpose purpose, std::span<uint64_t> keys) {
  using Effort = hotspot::StoreOrigins::Effort;
  // Frames' keys are odd.
  constexpr std::array<uint64_t, 1> kNoCorrection = {2};
  const std::array<uint64_t, 3> identity = {pc.value, vm_.code.compile_id(innermost.blob),
                                            static_cast<uint64_t>(innermost.point.pc_offset)};
  const uint64_t store = heapreel::hash(format::as_bytes(std::span(identity)), generation_);
  size_t count = calls_.recall(store, keys);
  if (count > 0) return format::as_bytes(keys.first(keys[0] == kNoCorrection[0] ? 0 : count));

  const auto chain = vm_.store_origins.correct(innermost.blob, innermost.point, shape,
                                               purpose == Purpose::kWatch ? Effort::kSearch : Effort::kCheck);
  for (size_t level = chain ? chain->size : 0; level-- > 0;) {
    const auto [method, bci] = chain->levels[level];
    keys[count] = frames_.key_for({.method = method, .bci = bci, .tier = innermost.tier}, generation_, log_);
    if (keys[count++] == 0) return {};
  }
  calls_.remember(store, chain ? std::span<const uint64_t>(keys.first(count)) : kNoCorrection);
  return format::as_bytes(keys.first(count));
}

bool WriteLogger::describe(format::Write write, ucontext_t& context, Purpose purpose,
                           FunctionRef<bool(format::Write&, Instruction&)> use) {
  const Address thread = on_collector_thread() ? Address() : current_thread();
  const hotspot::Interrupted interrupted{Address(context.uc_mcontext.gregs[REG_RIP]), registers_of(context)};
  std::array<char, 256> name;
  write.thread_id = thread ? vm_.threads.kernel_id(thread) : gettid();
  write.thread_name = thread_name(purpose == Purpose::kFirstTouchWhileMoving ? Address() : thread, name);
  write.pc = interrupted.pc;
  write.code = vm_.stacks.code_kind(write.pc);
  write.registers = format::as_bytes(std::span(interrupted.registers));
  if (write.code == format::CodeKind::kNative) {
    write.native_stack = native_stack(thread, Address(interrupted.registers[format::kRsp]));
  }

  std::array<uint64_t, kMaxFrames> keys;
  const hotspot::JavaFrame innermost = thread ? walk(thread, interrupted, keys, write) : hotspot::JavaFrame();

  Instruction instruction(context);
  std::array<uint64_t, hotspot::InlineChain::kCapacity> corrected;
  if (needs_checking(innermost, purpose)) {
    const hotspot::StoreShape shape = write.code == format::CodeKind::kCompiled
                                          ? instruction.shape()
                                          : hotspot::StoreShape{hotspot::StoreShape::Kind::kInCallee};
    write.corrected_frames = corrected_frames(innermost, write.pc, shape, purpose, corrected);
  }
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
  const Purpose purpose = objects_are_moving ? Purpose::kFirstTouchWhileMoving : Purpose::kFirstTouch;
  return describe(write, context, purpose, [&](format::Write& whole, Instruction& instruction) {
    if (open_page()) whole.compare_and_set = instruction.run_compare_and_set(whole.address);
    return log_.put(whole);
  });
}

uint64_t WriteLogger::log_site(const format::Write& write, ucontext_t& context) {
  uint64_t key = 0;
  describe(write, context, Purpose::kWatch, [&](format::Write& site, Instruction& /*instruction*/) {
    const std::array<uint64_t, 4> identity = {site.pc.value, site.thread_id, static_cast<uint64_t>(site.stack_status),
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
