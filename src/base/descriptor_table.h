#pragma once

namespace heapreel {

// Closes all of the calling thread's descriptors but `kept`, which may be -1. Safe in the child.
void close_descriptors_except(int kept);

// Gives the calling thread a table of its own that holds only `kept`, so that the program can neither fill it nor close
// what is in it. Does nothing where the system allows no such thing.
void take_own_descriptor_table(int kept);

}  // namespace heapreel
