#pragma once

namespace heapreel::preload {

// What an interposer calls where an older glibc lacks the function. The stat family, which such a glibc links into each
// program, goes to the kernel, and the rest fails with ENOSYS.
void* stand_in_for_absent(const char* name);

}  // namespace heapreel::preload
