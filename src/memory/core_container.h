#pragma once

#include "memory/input_file.h"

namespace heapreel::memory {

// The bytes of the core at `path`, which start with the whole header of an x86-64 ELF core. A zstd-compressed core is
// unpacked into a sparse, nameless file in $TMPDIR or /var/tmp. Throws Error for anything else, naming what it is.
InputFile open_core_content(const std::string& path);

}  // namespace heapreel::memory
