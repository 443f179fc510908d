#pragma once

namespace heapreel::preload {

// Makes SIGSEGV deliverable in the threads that blocked it before keep_faults_deliverable(), or else says on stderr
// that it cannot. Call it once.
void reach_deaf_threads();

}  // namespace heapreel::preload
