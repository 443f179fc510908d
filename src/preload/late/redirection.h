#pragma once

#include <span>
#include <string_view>

#include "base/address.h"
#include "base/function_ref.h"

namespace heapreel::preload {

// Makes a running process call the interposers, as if the library had been preloaded. Guarded reads must work.
class Redirection {
 public:
  // Changes nothing but what the interposers will call.
  Redirection();

  // Points libc's symbols at the interposers, which serves every later lookup and library. Then replaces the addresses
  // that native code has already: in import tables, in variables, and in what it has allocated. Call it once. Throws
  // Error.
  void apply(AddressRange heap) const;
  // Throws the Error that apply() would throw only once it had begun.
  static void check_memory_can_be_searched(AddressRange heap);
  // For the lookups that were under way in apply(). Throws Error.
  void repeat_in_libraries() const;

  // Whether the memory has the address of a function that an interposer hides, and whose name `matters`.
  bool is_bypassed_in(AddressRange range, FunctionRef<bool(std::string_view name)> matters) const;

 private:
  struct Function {
    std::string_view name;
    Address hidden;
    Address own;
    Address own_resolver;     // A function that returns `own`, if there is one.
    bool is_wrapped = false;  // `hidden` is in a preloaded library, which may yet look libc's up.
    bool is_twin = false;     // `hidden` is a second definition within glibc, which the first may call.
  };

  void note_definitions(std::span<Function> room);
  const Function* named(std::string_view name) const;
  void for_each_use(AddressRange range, FunctionRef<void(Address slot, const Function&)> visit) const;
  void repoint_symbols() const;
  void replace_in_allocations(AddressRange heap) const;

  // In order of `hidden`.
  std::span<Function> functions_;
};

}  // namespace heapreel::preload
