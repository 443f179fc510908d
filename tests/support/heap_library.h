#pragma once

namespace heapreel::test {

// VisualVM's reader of HPROF files.
inline constexpr const char* kHeapLibrary =
    "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar";

}  // namespace heapreel::test
