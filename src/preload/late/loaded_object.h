#pragma once

#include <link.h>

#include <span>
#include <string_view>

#include "base/address.h"
#include "base/function_ref.h"

namespace heapreel::preload {

// The program or a library, as the loader has it in memory.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info);

  // None is unloaded meanwhile, but one may be half loaded. `visit` must not throw, or call the loader.
  static void for_each(FunctionRef<void(const LoadedObject&)> visit);

  Address base() const { return base_; }
  // Without its folder.
  std::string_view name() const { return name_.substr(name_.rfind('/') + 1); }
  bool holds(Address address) const { return segment_holding(address) != nullptr; }
  // From its first segment to its last.
  AddressRange extent() const;

  void for_each_writable_segment(FunctionRef<void(AddressRange)> visit) const;
  void for_each_definition(FunctionRef<void(std::string_view name, const Elf64_Sym&, bool is_old_version)> visit) const;
  // Where the loader has put the address of a symbol.
  void for_each_import(FunctionRef<void(std::string_view name, Address slot)> visit) const;

  // A compare-and-set, also in memory that is read-only, which the loader must be done with. False only if the kernel
  // refuses to make that writable.
  bool swap_word(Address slot, uint64_t expected, uint64_t value) const;

 private:
  const Elf64_Phdr* segment_holding(Address address) const;
  AddressRange range_of(const Elf64_Phdr& segment) const;
  int protection_at(Address address) const;
  uint64_t dynamic_value(int64_t tag) const;
  template <class Entry>
  const Entry* table(int64_t tag) const;
  size_t symbol_count() const;

  Address base_;
  std::string_view name_;
  std::span<const Elf64_Phdr> segments_;
};

}  // namespace heapreel::preload
