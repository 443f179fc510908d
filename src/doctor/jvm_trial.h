#pragma once

#include <vector>

#include "doctor/finding.h"

namespace heapreel::doctor {

// Records `java -version` with those of the command's flags that choose the collector and the heap, so the verdict is
// the recorder's own. The recording goes into the temporary folder, or else `spare_folder`, and is removed. Sets `jvm`
// if it worked.
Finding try_jvm(const std::vector<std::string>& command, const std::string& spare_folder, std::optional<Jvm>& jvm);

}  // namespace heapreel::doctor
