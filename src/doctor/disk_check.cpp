#include "doctor/disk_check.h"

#include <fmt/format.h>
#include <linux/magic.h>

#include <algorithm>

namespace heapreel::doctor {

Finding check_disk(const std::string& folder, const struct statfs& disk, uint64_t max_size, uint64_t heap) {
  constexpr uint64_t kLittleDisk = 1 << 30;
  const uint64_t free = disk.f_bavail * disk.f_bsize;
  Finding finding{
      .name = "output", .detail = fmt::format("{} is writable, with {} MiB free", folder, free >> 20), .value = free};
  if (disk.f_type == TMPFS_MAGIC) {
    finding.status = Status::kWarning;
    finding.remedy = "It is a tmpfs, so the recording uses up memory. Record to a disk, or set --max-size.";
  } else if (free < (max_size > 0 ? max_size : std::max(heap, kLittleDisk))) {
    finding.status = Status::kWarning;
    finding.remedy = "Recording stops when the disk is full. Make room, or set a --max-size that fits.";
  }
  return finding;
}

}  // namespace heapreel::doctor
