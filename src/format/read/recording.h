#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/descriptor.h"
#include "base/function_ref.h"
#include "format/files.h"
#include "format/packed_pages.h"

struct ZSTD_DCtx_s;

namespace heapreel::format {

// The used part of the heap at one state.
struct HeapLayout {
  std::vector<Space> spaces;
  std::vector<Gap> gaps;

  // Throws DamageError unless spaces and gaps are in order and inside `heap`.
  static HeapLayout decode(Bytes records, AddressRange heap);
  std::vector<AddressRange> used_runs() const;
};

// Adjacent pages that one epoch stored, and where.
struct StoredRun {
  static constexpr uint64_t kLeftOut = UINT64_MAX;  // As a block's offset: the pages held nothing but garbage.

  AddressRange range;
  uint64_t block_offset = 0;
  uint64_t offset_in_block = 0;
};

// Adjacent pages whose newest version is in one epoch.
struct SourceRun {
  AddressRange range;
  uint64_t epoch = 0;
};

// Reads a recording as it stood when it was opened. Every byte is checked against its checksum as it is read, so any
// method may throw DamageError. Not for use by two threads at once.
class Recording {
 public:
  // Throws Error if the path is missing, not a recording or of a newer format.
  explicit Recording(std::string path);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  const std::string& path() const { return path_; }
  uint32_t format_version() const { return format_version_; }
  const Run& run() const { return run_; }
  const ObjectLayout& object_layout() const { return object_layout_; }

  // The finished epochs, numbered consecutively. There may be none, and the first need not be epoch 0.
  std::span<const IndexEntry> epochs() const { return epochs_; }
  // Throws Error if there is no such epoch.
  const IndexEntry& entry(uint64_t epoch) const;

  // Whether the last state is the one cut at the JVM's exit.
  bool complete() const { return !epochs_.empty() && epochs_.back().cause == Cause::kExit; }
  // Whether the files end in part of an epoch.
  bool has_unfinished_tail() const { return unfinished_tail_; }
  uint64_t stored_bytes() const { return stored_bytes_; }

  std::vector<std::string> marks(uint64_t epoch) const;
  // All records of one stream of an epoch.
  std::string stream(uint64_t epoch, Stream stream) const;
  // The same a block at a time. `visit` may take the block.
  void for_each_block(uint64_t epoch, Stream stream, FunctionRef<void(std::string& block)> visit) const;
  HeapLayout layout(uint64_t epoch) const;
  // In address order.
  std::vector<StoredRun> stored_runs(uint64_t epoch) const;
  // In address order. Only some epochs have Stream::kDirectory.
  std::vector<SourceRun> directory(uint64_t epoch) const;
  // Replaces `block` with one of the epoch's.
  void read_pages(uint64_t epoch, uint64_t offset, PageBlock& block) const;

 private:
  struct File {
    Descriptor descriptor;
    uint64_t size = 0;
  };

  // Gives no descriptor if the recording has no regular file of that name.
  File open_file(const std::string& name) const;
  void read_header();
  void read_current_index();
  void read_index(const File& file);
  const File& open_data_file(uint32_t segment);
  BlockHeader read_block(uint64_t epoch, uint64_t offset, std::string& content) const;
  [[noreturn]] void damaged_block(uint64_t epoch, uint64_t offset, const char* what) const;
  [[noreturn]] void damaged(const std::string& file, const std::string& what) const;

  std::string path_;
  uint32_t format_version_ = 0;
  std::string header_records_;
  Run run_;
  ObjectLayout object_layout_;
  std::vector<IndexEntry> epochs_;
  std::map<uint32_t, File> data_files_;
  bool unfinished_tail_ = false;
  uint64_t stored_bytes_ = 0;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  mutable std::string stored_block_;
  mutable std::string packed_pages_;
};

}  // namespace heapreel::format
