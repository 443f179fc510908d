#pragma once

#include "format/records.h"
#include "memory/core_memory.h"

namespace heapreel::hotspot {

// What a recording would hold about the moment at which a JVM's core was taken.
struct DumpedVm {
  format::ObjectLayout layout;
  AddressRange heap;
  Address heap_object;  // The VM's own, on the C heap. With the pid it tells one run from another.
  uint32_t collections = 0;
  std::string layout_records;  // Stream::kLayout.
  std::string class_records;   // Stream::kClasses.
  std::string root_records;    // Stream::kRoots.

  bool heap_is_whole = true;  // Else objects may seem absent or unreachable only because pages are missing.
  std::vector<std::string> warnings;
};

// Nothing if the process was no HotSpot JVM. Throws Error, naming what is missing, if it was one or may have been, but
// its classes or the layout of its heap cannot be read.
std::optional<DumpedVm> read_dumped_vm(const memory::CoreMemory& core);

}  // namespace heapreel::hotspot
