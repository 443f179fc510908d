#pragma once

#include <set>
#include <utility>

#include "memory/core_file.h"
#include "memory/file_search.h"
#include "memory/loaded_image.h"

namespace heapreel::memory {

// The memory of a dumped process. Pages of mapped files that the core leaves out come from the files, which are looked
// for when first read. Not for use by two threads at once.
class CoreMemory final : public Memory {
 public:
  // Where a range's bytes are.
  enum class Source {
    kCore,
    kFile,     // Left out, as they were the same as a mapped file's.
    kLeftOut,  // By coredump_filter or MADV_DONTDUMP, or never touched, or not readable.
    kCutOff,   // Past the end of a short core.
  };

  // Part of a mapping, all of it from one source.
  struct Extent {
    AddressRange range;
    Source source{};
    uint64_t offset = 0;                // In the core or, for kFile, in the file.
    std::optional<uint32_t> flags;      // As in CoreSegment, unless there is no segment.
    const FileMapping* file = nullptr;  // Null for anonymous memory.
  };

  struct Module {
    LoadedImage image;
    std::string path;  // In the dumped process; empty if the core does not say.
  };

  // Throws Error as CoreFile and FileSearch do.
  explicit CoreMemory(const std::string& path, std::string sysroot = {});
  CoreMemory(const CoreMemory&) = delete;
  CoreMemory& operator=(const CoreMemory&) = delete;

  bool read(Address address, void* out, size_t size) const override;

  const CoreFile& file() const { return core_; }
  const std::string& sysroot() const { return search_.sysroot(); }
  // All that was mapped, in address order.
  const std::vector<Extent>& extents() const { return extents_; }
  const Extent* extent_at(Address address) const;
  // The programs and libraries, in address order.
  const std::vector<Module>& modules() const;
  // `path` is as in a FileMapping.
  const FoundFile& mapped_file(const std::string& path) const;

  // A clause that names the range and says why it cannot be read.
  std::string describe_missing(const Extent& extent) const;
  // The extents in which a read has failed since the last call.
  std::set<const Extent*> take_misses() const { return std::exchange(misses_, {}); }

 private:
  void add_extents();
  bool read_part(const Extent& extent, Address address, char* out, size_t size) const;

  CoreFile core_;
  std::vector<Extent> extents_;
  mutable FileSearch search_;
  mutable std::map<std::string, FoundFile> files_;
  mutable std::optional<std::vector<Module>> modules_;
  mutable std::set<const Extent*> misses_;
  // The extent that was last read from the core, as walks of the heap stay in one for long.
  mutable AddressRange recent_;
  mutable const char* recent_bytes_ = nullptr;
};

}  // namespace heapreel::memory
