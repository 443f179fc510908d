#pragma once

#include <span>

#include "export/output_file.h"
#include "memory/memory.h"

namespace heapreel::exports {

// Writes an ELF core that holds `ranges` at their own addresses, and one thread with no registers so that debuggers
// take it. The ranges are in order. Throws Error if one cannot be read.
void write_core(OutputFile& out, const memory::Memory& memory, std::span<const AddressRange> ranges, uint32_t pid);

}  // namespace heapreel::exports
