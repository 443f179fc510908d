#pragma once

#include <span>

#include "memory/memory.h"
#include "report/output_file.h"

namespace heapreel::report {

// Writes an ELF core that holds `ranges` at their own addresses, and one thread with no registers so that debuggers
// take it. The ranges are in order. Throws Error if one cannot be read.
void write_core(OutputFile& out, const memory::Memory& memory, std::span<const AddressRange> ranges, uint32_t pid);

}  // namespace heapreel::report
