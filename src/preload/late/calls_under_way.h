#pragma once

// A system call that began before the redirection has no stand-in for its output, and would fail at a protected page.
// The heap must have been shown to the interposers. Both functions throw Error once they have waited for some seconds.

namespace heapreel::preload {

// Returns once no thread waits in a call that writes to the heap.
void outwait_calls_into_heap();
// Returns once each thread has run for a moment, or is waiting. So none is on its way into such a call.
void let_threads_move_on();

}  // namespace heapreel::preload
