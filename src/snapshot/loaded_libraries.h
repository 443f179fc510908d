#pragma once

#include "format/wire.h"

namespace heapreel::snapshot {

// In the child: writes a Library record for each ELF object in the process. It follows the loader's list without the
// loader's lock, which a thread that the child does not have may hold.
void write_loaded_libraries(format::RecordSink& sink);

}  // namespace heapreel::snapshot
