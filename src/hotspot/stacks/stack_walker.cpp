#include "hotspot/stacks/stack_walker.h"

namespace heapreel::hotspot {
namespace {

using format::StackStatus;
using format::Tier;

constexpr int kMaxLeafFrames = 16;
constexpr int kMaxFrames = 1 << 20;

}  // namespace

format::CodeKind StackWalker::code_kind(Address pc) const {
  if (code_.in_interpreter(pc)) return format::CodeKind::kInterpreter;
  const auto blob = code_.find(pc);
  if (!blob) return format::CodeKind::kNative;
  return blob->kind == Blob::Kind::kMethod ? format::CodeKind::kCompiled : format::CodeKind::kStub;
}

Address StackWalker::interpreted_locals(const JavaFrame& frame) const {
  // From JDK 21 the slot holds a distance in words, so that virtual threads' frames can move.
  const Address slot = memory_.pointer(frame.fp - locals_slot_);
  return slot < frame.fp ? frame.fp + slot.value * kWordSize : slot;
}

bool StackWalker::follows_leaf_call(Address return_pc, Address callee_pc) const {
  if (!code_.contains(return_pc)) return false;
  const auto before = memory_.load_or_zero<std::array<uint8_t, 5>>(return_pc - 5);
  if (before[3] == 0xff && (before[4] & 0xf8) == 0xd0) return true;  // call register
  if (before[0] != 0xe8) return false;

  // A direct call into other Java code is an outer frame's, and taking it would hide the real caller.
  const Address target = return_pc + memory_.load_or_zero<int32_t>(return_pc - 4);
  const auto called = code_.find(target);
  const auto running = code_.find(callee_pc);
  return called ? running && called->address == running->address : !running;
}

std::optional<StackWalker::Cursor> StackWalker::leaf_caller(const Cursor& leaf, AddressRange stack) const {
  Cursor caller = leaf;
  caller.position = Position::kAfterLeaf;
  caller.pc = memory_.pointer(leaf.sp);
  caller.sp = leaf.sp + kWordSize;
  if (follows_leaf_call(caller.pc, leaf.pc)) return caller;

  // Stubs and the VM's own code keep a chain of frame pointers.
  caller.pc = leaf.pc;
  caller.sp = leaf.sp;
  for (int frames = 0; frames < kMaxLeafFrames && caller.fp >= caller.sp && caller.fp < stack.end; ++frames) {
    const Address callee_pc = caller.pc;
    caller.pc = memory_.pointer(caller.fp + kWordSize);
    caller.sp = caller.fp + 2 * kWordSize;
    caller.fp = memory_.pointer(caller.fp);
    if (!code_.contains(caller.pc)) continue;
    if (!follows_leaf_call(caller.pc, callee_pc)) break;
    const auto blob = code_.find(caller.pc);
    if (code_.in_interpreter(caller.pc) || (blob && blob->frame_size > 0)) return caller;
  }
  return std::nullopt;
}

std::optional<StackWalker::Cursor> StackWalker::innermost(Address thread, const Interrupted* interrupted) const {
  const FrameAnchor anchor = threads_.anchor(thread);
  const auto anchored = anchor.sp ? std::optional(Cursor{anchor.pc, anchor.sp, anchor.fp}) : std::nullopt;
  if (interrupted == nullptr) return anchored;

  const Cursor here{interrupted->pc, Address(interrupted->registers[format::kRsp]),
                    Address(interrupted->registers[format::kRbp]), Position::kInstruction,
                    Address(interrupted->registers[format::kR13])};
  if (code_.in_interpreter(here.pc)) return here;
  const auto blob = code_.find(here.pc);
  if (blob && (blob->kind == Blob::Kind::kMethod || blob->kind == Blob::Kind::kNativeWrapper)) return here;
  return anchored ? anchored : leaf_caller(here, threads_.stack(thread));
}

StackWalker::Step StackWalker::step_entry(Cursor& cursor) const {
  const Address wrapper = memory_.pointer(cursor.fp + entry_wrapper_);
  if (!wrapper) return Step::kStopped;
  const FrameAnchor anchor = threads_.anchor_at(wrapper + wrapper_anchor_);
  cursor = {anchor.pc, anchor.sp, anchor.fp};
  return anchor.sp ? Step::kNext : Step::kDone;
}

StackWalker::Step StackWalker::step_interpreted(Cursor& cursor, Visitor visit) const {
  JavaFrame frame{.method = memory_.pointer(cursor.fp - method_slot_), .sp = cursor.sp, .fp = cursor.fp};
  const auto bytecodes = cursor.fp > cursor.sp ? metadata_.bytecodes(frame.method) : std::nullopt;
  if (!bytecodes) return Step::kStopped;
  const Address bcp =
      cursor.position == Position::kAfterCall ? memory_.pointer(cursor.fp - bcp_slot_) : cursor.live_bcp;
  if (bytecodes->contains(bcp)) frame.bci = static_cast<int32_t>(bcp - bytecodes->begin);
  frame.tier = bytecodes->empty() ? Tier::kNative : Tier::kInterpreted;
  if (!visit(frame)) return Step::kStopped;
  cursor = {memory_.pointer(cursor.fp + kWordSize), memory_.pointer(cursor.fp - sender_sp_slot_),
            memory_.pointer(cursor.fp)};
  return Step::kNext;
}

bool StackWalker::visit_scopes(const Cursor& cursor, const Blob& blob, Visitor visit) const {
  JavaFrame frame{.method = code_.method(blob),
                  .tier = code_.tier(blob),
                  .sp = cursor.sp,
                  .fp = cursor.fp,
                  .blob = blob,
                  .saved_registers = cursor.saved_registers};
  if (blob.kind == Blob::Kind::kNativeWrapper) return visit(frame);

  const Address pc = cursor.position == Position::kAfterCall     ? code_.original_pc(blob, cursor.pc, cursor.sp)
                     : cursor.position == Position::kInstruction ? cursor.pc + 1
                                                                 : cursor.pc;
  auto point = code_.point_from(blob, pc);
  if (point && !code_.is_sound(blob, *point)) point.reset();
  frame.at_safepoint = cursor.position == Position::kAfterCall;
  // Every real call has an exact description, so a miss means that the walk has gone astray.
  if (frame.at_safepoint && !(point && code_.is_at(blob, *point, pc))) return false;
  if (!point) return visit(frame);

  frame.point = *point;
  for (uint32_t offset = point->scope; offset != 0; offset = frame.scope.caller) {
    const auto scope = code_.scope(blob, offset);
    if (!scope) return false;
    frame.scope = *scope;
    frame.method = scope->method;
    // A synchronized method takes its lock at -1.
    frame.bci = std::max(scope->bci, 0);
    if (!visit(frame)) return false;
  }
  return true;
}

StackWalker::Step StackWalker::step(Cursor& cursor, Visitor visit, Shortcut is_known) const {
  if (cursor.pc == entry_return_) return step_entry(cursor);
  if (code_.in_interpreter(cursor.pc)) return step_interpreted(cursor, visit);
  const auto blob = code_.find(cursor.pc);
  if (!blob || blob->frame_size == 0) return Step::kStopped;
  const bool is_java = blob->kind == Blob::Kind::kMethod || blob->kind == Blob::Kind::kNativeWrapper;
  const bool skip =
      blob->kind == Blob::Kind::kMethod && cursor.position == Position::kAfterCall && is_known(cursor.pc, *blob);
  if (is_java && !skip && !visit_scopes(cursor, *blob, visit)) return Step::kStopped;

  const Address end = cursor.sp + blob->frame_size;
  cursor = {memory_.pointer(end - kWordSize), end, memory_.pointer(end - 2 * kWordSize)};
  if (blob->kind == Blob::Kind::kSafepointHandler) cursor.saved_registers = end - saved_rax_slot_;
  return Step::kNext;
}

StackStatus StackWalker::walk(Address thread, const Interrupted* interrupted, Visitor visit, Shortcut is_known) const {
  // Outside Java code the anchor says it all, and a thread without one has no Java frames.
  if (interrupted != nullptr && !threads_.runs_java(thread) && !code_.contains(interrupted->pc)) interrupted = nullptr;
  std::optional<Cursor> cursor = innermost(thread, interrupted);
  if (!cursor)
    return interrupted == nullptr && !threads_.runs_java(thread) ? StackStatus::kComplete : StackStatus::kFailed;

  bool visited = false;
  const AddressRange stack = threads_.stack(thread);
  for (int frames = 0; frames < kMaxFrames && stack.contains(cursor->sp); ++frames) {
    const Address sp = cursor->sp;
    const Step outcome = step(
        *cursor,
        [&](const JavaFrame& frame) {
          visited = true;
          return visit(frame);
        },
        [&](Address pc, const Blob& blob) {
          const bool known = is_known(pc, blob);
          visited |= known;
          return known;
        });
    if (outcome == Step::kDone) return StackStatus::kComplete;
    if (outcome == Step::kStopped || cursor->sp <= sp) break;
  }
  return visited ? StackStatus::kTruncated : StackStatus::kFailed;
}

}  // namespace heapreel::hotspot
