#pragma once

// Keeps a recording under a size by dropping its oldest data files. Runs in the forked child: allocates nothing and
// throws nothing. The recording is whole at every instant, so the child may be killed anywhere.

#include <cerrno>

#include "format/files.h"

namespace heapreel::format {

class Ring {
 public:
  // The limit cannot be kept without dropping the newest finished epoch.
  static constexpr int kNoRoom = EOVERFLOW;

  // `segment` is the data file being written. `index_file` is pointed at the new index whenever that is replaced.
  Ring(int directory, int index_file, uint32_t segment, uint64_t max_size);

  // Call before appending `size` bytes to the data file. Returns 0 or an errno value.
  int make_room(uint64_t size);

 private:
  uint64_t size_of(const char* name) const;
  int drop_oldest();

  int directory_;
  int index_file_;
  uint64_t max_size_;
  uint32_t oldest_segment_;
  uint64_t size_ = 0;
};

}  // namespace heapreel::format
