#pragma once

#include "hotspot/code/code_cache.h"
#include "hotspot/code/metadata.h"
#include "hotspot/thread_list.h"

namespace heapreel::hotspot {

// A thread's registers at an arbitrary instruction.
struct Interrupted {
  Address pc;
  format::Registers registers{};
};

// One activation of a Java method. The methods inlined into a compiled one share its sp, fp and blob.
struct JavaFrame {
  Address method;
  int32_t bci = -1;
  format::Tier tier{};
  Address sp;
  Address fp;

  // For compiled frames.
  Blob blob;
  DebugPoint point;
  Scope scope;
  bool at_safepoint = false;  // Only then does the scope describe the frame's values.
  Address saved_registers;    // Set if the frame stopped at a safepoint poll: rax, then the others downwards.
};

// Walks Java stacks by the VM's own frame descriptions. Unlike AsyncGetCallTrace it needs no jmethodIDs, gets through
// stubs and VM code, and works on a snapshot or a core. After construction it is safe in the handler and the child.
class StackWalker {
 public:
  // Innermost first. Returning false ends the walk as truncated.
  using Visitor = FunctionRef<bool(const JavaFrame&)>;

  StackWalker(const VmStructs& vm, const Metadata& metadata, const CodeCache& code, const ThreadList& threads)
      : vm_(vm), memory_(vm.memory()), metadata_(metadata), code_(code), threads_(threads) {}

  // Asked before each compiled frame that waits in a call. True means that its methods need not be visited.
  using Shortcut = FunctionRef<bool(Address return_pc, const Blob&)>;

  // `interrupted` may be null for a thread that is stopped at a safepoint.
  format::StackStatus walk(Address thread, const Interrupted* interrupted, Visitor visit, Shortcut is_known) const;
  format::StackStatus walk(Address thread, const Interrupted* interrupted, Visitor visit) const {
    return walk(thread, interrupted, visit, [](Address, const Blob&) { return false; });
  }

  // The methods of a compiled frame that waits in the call before `return_pc`, wherever that frame is. False if there
  // is no such call, or `visit` says so.
  bool visit_call(const Blob& blob, Address return_pc, Visitor visit) const {
    return visit_scopes({return_pc}, blob, visit);
  }

  format::CodeKind code_kind(Address pc) const;

  // The address of an interpreted frame's first local variable. The others lie below it.
  Address interpreted_locals(const JavaFrame& frame) const;

 private:
  enum class Position {
    kInstruction,  // pc is about to run.
    kAfterLeaf,    // pc follows a call for which the compiler kept no exact description.
    kAfterCall,
  };

  struct Cursor {
    Address pc;
    Address sp;
    Address fp;
    Position position = Position::kAfterCall;
    Address live_bcp;  // The interpreter's register, which it saves in the frame only before calls.
    Address saved_registers;
  };

  enum class Step { kNext, kDone, kStopped };

  std::optional<Cursor> innermost(Address thread, const Interrupted* interrupted) const;
  std::optional<Cursor> leaf_caller(const Cursor& leaf, AddressRange stack) const;
  bool follows_leaf_call(Address return_pc, Address callee_pc) const;
  Step step(Cursor& cursor, Visitor visit, Shortcut is_known) const;
  Step step_entry(Cursor& cursor) const;
  Step step_interpreted(Cursor& cursor, Visitor visit) const;
  bool visit_scopes(const Cursor& cursor, const Blob& blob, Visitor visit) const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  const Metadata& metadata_;
  const CodeCache& code_;
  const ThreadList& threads_;
  Address entry_return_ = memory_.pointer(vm_.address("StubRoutines::_call_stub_return_address"));
  uint64_t entry_wrapper_ = vm_.get("frame::entry_frame_call_wrapper_offset") * kWordSize;
  uint64_t wrapper_anchor_ = vm_.get("JavaCallWrapper::_anchor");
  uint64_t sender_sp_slot_ = vm_.release().frames.sender_sp * kWordSize;
  uint64_t method_slot_ = vm_.release().frames.method * kWordSize;
  uint64_t saved_rax_slot_ = vm_.release().frames.saved_rax * kWordSize;
  uint64_t locals_slot_ = vm_.release().frames.locals * kWordSize;
  uint64_t bcp_slot_ = locals_slot_ + kWordSize;
};

}  // namespace heapreel::hotspot
