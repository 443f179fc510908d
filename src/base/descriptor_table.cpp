#include "base/descriptor_table.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstring>

#include "base/descriptor.h"
#include "base/linux_abi.h"

namespace heapreel {
namespace {

// CLOSE_RANGE_UNSHARE, which older headers lack.
constexpr unsigned kUnshareFirst = 2;

bool close_ranges(int kept, unsigned flags) {
  return syscall(SYS_close_range, kept + 1, UINT_MAX, flags) == 0 &&
         (kept <= 0 || syscall(SYS_close_range, 0, kept - 1, 0) == 0);
}

bool close_listed(int kept) {
  // The table may be full.
  close(kept == 0 ? 1 : 0);
  const Descriptor list(open("/proc/thread-self/fd", O_RDONLY | O_DIRECTORY));
  alignas(dirent64) std::array<char, 4096> entries;
  int64_t size = 0;
  while ((size = syscall(SYS_getdents64, list.get(), entries.data(), entries.size())) > 0) {
    for (int64_t offset = 0; offset < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(&entries[offset]);
      int number = kept;
      std::from_chars(entry.d_name, entry.d_name + std::strlen(entry.d_name), number);
      if (number != kept && number != list.get()) close(number);
      offset += entry.d_reclen;
    }
  }
  return size == 0;
}

}  // namespace

void close_descriptors_except(int kept) {
  if (close_ranges(kept, 0) || close_listed(kept)) return;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (int number = 0; number < static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1 << 20)); ++number) {
    if (number != kept) close(number);
  }
}

void take_own_descriptor_table(int kept) {
  // Kernels before 5.9 lack the first, and the usual seccomp profiles refuse the second.
  if (!close_ranges(kept, kUnshareFirst) && unshare(CLONE_FILES) == 0) close_descriptors_except(kept);
}

}  // namespace heapreel
