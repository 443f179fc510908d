#pragma once

// Runs in the fault handler.

#include "preload/x86/instruction.h"
#include "preload/x86/pending_store.h"

namespace heapreel::preload {

// Finds out what a faulting instruction writes, without letting it. The CPU itself runs the instruction, aimed at a
// copy of the memory, so that values, masks and flags need no emulation.
class StoreReplay {
 public:
  static constexpr size_t kCodeSize = 16;

  // `code` is writable and executable, and nobody else may be using it.
  StoreReplay(ucontext_t& context, Address fault, std::span<uint8_t, kCodeSize> code);

  // The whole store, or a string instruction's next cache line. Nothing if the instruction cannot be handled.
  std::optional<PendingStore> next();
  // Once that is in the heap: moves the thread on. True if a string instruction has more to write to the page.
  bool advance();

  format::CompareAndSet compare_and_set() const { return compare_and_set_; }

 private:
  bool is_string() const;
  std::optional<PendingStore> next_elements();
  std::optional<PendingStore> run_on_copy();
  format::Registers run(PendingStore::Lines& lines, Address stands_for, unsigned base_register, Address base) const;

  ucontext_t& context_;
  Address fault_;
  std::span<uint8_t, kCodeSize> code_;
  Instruction instruction_{context_};
  format::Registers registers_ = registers_of(context_);  // As they will be after what next() returned.
  size_t length_ = 0;                                     // Of the instruction, once it is done.
  format::CompareAndSet compare_and_set_{};
};

}  // namespace heapreel::preload
