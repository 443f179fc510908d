#pragma once

// The files of a recording and their fixed-size parts, which are little-endian like the machine.

#include "format/records.h"

namespace heapreel::format {

inline constexpr uint32_t kFormatVersion = 2;
inline constexpr Bytes kMagic = "HEAPREEL";

inline constexpr const char* kHeaderFile = "header";
inline constexpr const char* kNextHeaderFile = "header.next";
inline constexpr const char* kIndexFile = "index";
inline constexpr const char* kNextIndexFile = "index.next";
// Empty. NFS shares a lock on a file with other hosts, but not one on a directory.
inline constexpr const char* kLockFile = "lock";
// Followed by IndexEntry::segment in decimal.
inline constexpr const char* kDataFilePrefix = "data.";
inline constexpr const char* kFirstDataFile = "data.0";

// Limits that a reader checks before it allocates.
inline constexpr uint64_t kMaxHeaderSize = 1 << 20;
inline constexpr uint64_t kMaxBlockSize = 4 << 20;
inline constexpr uint64_t kMaxHeapSize = uint64_t{1} << 40;
inline constexpr uint64_t kMaxEpoch = uint64_t{1} << 62;
// A stream may be this much larger than its whole epoch is on disk, plus the allowance.
inline constexpr uint64_t kMaxStreamExpansion = 1000;
inline constexpr uint64_t kStreamAllowance = 256 << 20;

// Starts the header file, and is followed by `size` bytes of records: a Run and an ObjectLayout.
struct FileHeader {
  std::array<char, 8> magic{};
  uint32_t version = 0;
  uint32_t size = 0;
  uint64_t checksum = 0;  // Of the records.
};

enum class Codec : uint32_t { kNone = 0, kZstd = 1 };

// What a block holds, before it is compressed.
enum class Content : uint8_t {
  kRecords = 0,
  kWholePages = 1,   // Format version 1: filtered pages, then the origin of each.
  kPackedPages = 2,  // See packed_pages.h.
};

// Starts each block of a data file.
struct BlockHeader {
  uint64_t checksum = 0;  // Of the rest of this header and the stored bytes, seeded with the block's offset.
  Codec codec{};
  uint32_t stored_size = 0;
  uint32_t size = 0;
  Content content{};
  uint8_t filter_shift = 0;
  uint16_t reserved = 0;
};

// Why a state was cut.
enum class Cause : uint8_t {
  kStart = 1,  // The first state, or the first after a stop.
  kClock = 2,
  kMark = 3,
  kExit = 4,
  kBeforeGc = 5,
  kAfterGc = 6,
  kStop = 7,
  kOutOfMemory = 8,
  kCrash = 9,       // The only one that is not at a safepoint.
  kClassInit = 10,  // A class was initialised during a test.
};

// One finished epoch. Appending its entry to the index is what commits it.
struct IndexEntry {
  enum Flag : uint8_t {
    kBase = 1,                // Holds every used page and every class, so it needs no earlier epoch.
    kCoarsened = 2,           // Some first touches went unlogged, to keep within a budget.
    kExactRoots = 4,          // The VM itself listed the roots.
    kMarked = 8,              // Its table of contents holds a Mark.
    kAllClasses = 16,         // Restates every class.
    kAfterGap = 64,           // Recording was stopped for part of it. That span counts as one full collection.
    kOutsideSafepoint = 128,  // Cut while the program's threads ran, as the JVM died.
  };

  uint64_t checksum = 0;  // Of the rest of this entry.
  uint64_t epoch = 0;
  uint64_t begin_offset = 0;  // The epoch's blocks in its data file.
  uint64_t contents_offset = 0;
  uint64_t end_offset = 0;
  uint64_t time_ns = 0;
  uint64_t pause_ns = 0;     // How long the cut held the program.
  uint64_t fault_ns = 0;     // Time in the fault handler, summed over threads.
  uint64_t walk_ns = 0;      // The part of fault_ns that went on logging and stack walks.
  uint64_t tracking_ns = 0;  // Time added to the collector's pauses.
  uint64_t child_cpu_ns = 0;
  uint64_t used_bytes = 0;
  uint32_t segment = 0;
  uint32_t collections = 0;
  uint32_t used_pages = 0;
  uint32_t dirty_pages = 0;   // Those that may have changed.
  uint32_t stored_pages = 0;  // Those that did.
  uint32_t first_touches = 0;
  uint32_t program_faults = 0;
  uint32_t collector_faults = 0;
  uint32_t lost_cuts = 0;  // Cuts since the last entry whose child died. This epoch covers their time too.
  uint32_t streams = 0;    // Bit N is set if Stream N has records.
  Cause cause{};
  uint8_t flags = 0;
  uint16_t padding = 0;
  uint32_t trapped_stores = 0;  // To the pages of watches, whether to a watched slot or not.
  uint64_t traced_stores = 0;   // In Stream::kTraceStores.
  uint64_t lost_stores = 0;     // Traced ones for which the log had no room.
  // In format version 1 an entry ends here.
  uint64_t left_out_bytes = 0;  // Of used_bytes: garbage that the state lacks.
  uint32_t unlogged_pages = 0;  // Opened with no first touch logged, to keep within a budget.
  uint32_t left_out_pages = 0;  // Of dirty_pages: those that held nothing but garbage.
  uint64_t put_off_ns = 0;      // How long a cut had been due, and had waited for Run::overhead_ppm.

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool has(Stream stream) const { return (streams >> static_cast<unsigned>(stream) & 1) != 0; }
  uint64_t stored_bytes(uint32_t version = kFormatVersion) const {
    return end_offset - begin_offset + size_in(version);
  }
  uint64_t compute_checksum(uint32_t version = kFormatVersion) const;

  static size_t size_in(uint32_t version) {
    return version == 1 ? offsetof(IndexEntry, left_out_bytes) : sizeof(IndexEntry);
  }
};

static_assert(sizeof(FileHeader) == 24 && sizeof(BlockHeader) == 24 && sizeof(IndexEntry) == 184);
static_assert(std::has_unique_object_representations_v<IndexEntry>, "padding would make checksums unstable");

// `block` is a BlockHeader followed by its stored bytes.
uint64_t block_checksum(Bytes block, uint64_t offset);

// Allocates nothing.
class DataFileName {
 public:
  explicit DataFileName(uint32_t segment);
  const char* c_str() const { return name_.data(); }

 private:
  std::array<char, 16> name_{};
};

inline std::string data_file_name(uint32_t segment) {
  return DataFileName(segment).c_str();
}
std::string encode_header_file(const Run& run, const ObjectLayout& layout);

// Writes all of `bytes`, or returns false with errno set. Safe in the child.
bool write_fully(int descriptor, Bytes bytes);

// NFS may report a failed write only when the file is closed, so this closes a copy of the descriptor. It does not wait
// for a local disk. Returns 0 or an errno value. Safe in the child.
int flush_to_server(int descriptor);

const char* name_of(Collector collector);
const char* name_of(Cause cause);

}  // namespace heapreel::format
