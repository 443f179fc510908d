#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "hotspot/release.h"
#include "memory/memory.h"

namespace heapreel::hotspot {

// The address of one of libjvm's exported symbols, or null.
using SymbolLookup = std::function<Address(const char* name)>;

// The tables in which HotSpot describes its own data structures. Names change between releases and within update
// lines, so every lookup takes alternatives: "HeapRegion::_top|G1HeapRegion::_top".
class VmStructs {
 public:
  // Throws Error if the tables are absent or unreadable.
  VmStructs(const memory::Memory& memory, const SymbolLookup& lookup);

  const memory::Memory& memory() const { return memory_; }
  const Release& release() const { return release_; }

  // A field's offset, a static field's address, a type's size or a constant's value.
  std::optional<uint64_t> find(std::string_view names) const;

  // These throw Error if the VM exports none of the names.
  uint64_t get(std::string_view names) const;
  Address address(std::string_view names) const { return Address(get(names)); }

  // The address of a field that is static in some releases, and belongs to `owner` in others.
  Address field_of(Address owner, const std::string& name) const {
    return (statics_.contains(name) ? Address() : owner) + get(name);
  }
  // The size of a field's type. 0 if the VM does not tell it.
  uint64_t size_of_field(const std::string& name) const;

  // For what only some releases have.
  uint64_t get_or_zero(std::string_view names) const { return find(names).value_or(0); }

  // Where a -XX flag's value lives, or null.
  Address flag_address(const std::string& name) const;
  bool flag(const std::string& name) const { return memory_.load_or_zero<uint8_t>(flag_address(name)) != 0; }

  bool compresses_classes() const {
    return release_.objects.always_compresses_classes || flag("UseCompressedClassPointers");
  }

  // Throws the Error that names this JVM and says that it is not supported, since `what` is not as expected.
  [[noreturn]] void refuse(const std::string& what) const;

  std::string string_at(Address address) const;

 private:
  void read_tables(const SymbolLookup& lookup);
  void read_flags();

  const memory::Memory& memory_;
  Release release_{.major = 0};
  std::unordered_map<std::string, uint64_t> values_;
  std::unordered_set<std::string> statics_;
  std::unordered_map<std::string, Address> type_names_;  // Of fields.
  std::unordered_map<std::string, Address> flags_;
};

}  // namespace heapreel::hotspot
