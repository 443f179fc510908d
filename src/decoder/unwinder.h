#pragma once

#include <vector>

#include "decoder/elf_file.h"
#include "format/records.h"

struct unw_addr_space;

namespace heapreel::decoder {

struct MappedLibrary {
  AddressRange range;
  Address load_bias;
  const ElfFile* binary = nullptr;  // Null if this machine lacks it.
};

struct UnwoundFrame {
  Address pc;
  bool is_return_address = false;  // If so the frame is in the call before `pc`, which may end its function.
};

// Unwinds a saved slice of stack by the libraries' call frame information. Where that is missing it stops.
class Unwinder {
 public:
  Unwinder();
  ~Unwinder();
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  // Innermost first: `pc`, then its callers for as long as they are in a library. `stack` starts at rsp.
  std::vector<UnwoundFrame> unwind(Address pc, const format::Registers& registers, format::Bytes stack,
                                   std::span<const MappedLibrary> libraries);

 private:
  unw_addr_space* space_;
};

// Null if `address` is in none.
const MappedLibrary* library_at(std::span<const MappedLibrary> libraries, Address address);

}  // namespace heapreel::decoder
