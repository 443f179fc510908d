#pragma once

// Threads that blocked SIGSEGV before keep_faults_deliverable(). Each function gives such a thread's id, or 0.

namespace heapreel::preload {

// Makes SIGSEGV deliverable in them, a moment from now. Gives one that it could send nothing to.
long reach_deaf_threads();

// One that blocks it for longer than an instant.
long find_deaf_thread();
// One of those that reach_deaf_threads() cannot help.
long find_unreachable_thread();

}  // namespace heapreel::preload
