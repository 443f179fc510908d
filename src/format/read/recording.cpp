#include "format/read/recording.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <cerrno>

#include "base/hash.h"
#include "format/page_filter.h"
#include "format/used_pages.h"

namespace heapreel::format {
namespace {

bool read_fully(const Descriptor& file, uint64_t offset, void* out, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got =
        pread(file.get(), static_cast<char*>(out) + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += got;
  }
  return true;
}

bool undo_filter(std::string& content, uint32_t shift) {
  constexpr size_t kSizeWithOrigin = kPageSize + sizeof(uint32_t);
  if (content.size() % kSizeWithOrigin != 0 || shift > kMaxReferenceShift) return false;
  const size_t pages = content.size() / kSizeWithOrigin;
  const Bytes origins = Bytes(content).substr(pages * kPageSize);
  for (size_t index = 0; index < pages; ++index) {
    char* const page = content.data() + index * kPageSize;
    filter_part(page, page, {}, item_at<uint32_t>(origins, index), shift);
  }
  content.resize(pages * kPageSize);
  return true;
}

template <class Record>
void append_in_order(std::vector<Record>& list, const Record& record, AddressRange heap) {
  const Address earliest = list.empty() ? heap.begin : list.back().range.end;
  if (record.range.begin < earliest || record.range.end > heap.end) {
    throw DamageError("the heap's layout has a range out of order or outside the heap, at " +
                      to_string(record.range.begin));
  }
  list.push_back(record);
}

}  // namespace

HeapLayout HeapLayout::decode(Bytes records, AddressRange heap) {
  HeapLayout layout;
  for_each_record(records, [&](const AnyRecord& record) {
    if (record.is<Space>()) append_in_order(layout.spaces, record.as<Space>(), heap);
    if (record.is<Gap>()) append_in_order(layout.gaps, record.as<Gap>(), heap);
  });
  return layout;
}

std::vector<AddressRange> HeapLayout::used_runs() const {
  std::vector<AddressRange> runs;
  for_each_used_run(spaces, gaps, [&](AddressRange run) { runs.push_back(run); });
  return runs;
}

Recording::Recording(std::string path) : path_(std::move(path)), decompressor_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  struct stat status {};
  if (stat(path_.c_str(), &status) != 0) throw Error("cannot open " + path_ + ": " + std::strerror(errno));
  if (!S_ISDIR(status.st_mode)) throw Error(path_ + " is not a heapreel recording: a recording is a directory");
  read_header();
  read_current_index();
}

Recording::~Recording() = default;

void Recording::damaged(const std::string& file, const std::string& what) const {
  throw DamageError(path_ + " is damaged: " + file + ": " + what);
}

Recording::File Recording::open_file(const std::string& name) const {
  const std::string path = path_ + "/" + name;
  // Without O_NONBLOCK, a FIFO in a file's place would hang the open.
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor && errno != ENOENT) throw Error("cannot open " + path + ": " + std::strerror(errno));
  struct stat status {};
  if (!descriptor || fstat(descriptor.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {Descriptor()};
  return {std::move(descriptor), static_cast<uint64_t>(status.st_size)};
}

void Recording::read_header() {
  const File file = open_file(kHeaderFile);
  FileHeader header;
  const bool whole = read_fully(file.descriptor, 0, &header, sizeof header);
  if (Bytes(header.magic.data(), header.magic.size()) != kMagic) {
    if (open_file(kFirstDataFile).descriptor && open_file(kIndexFile).descriptor) {
      damaged(kHeaderFile, file.descriptor ? "it does not start with the format's signature" : "the file is missing");
    }
    throw Error(path_ + " is not a heapreel recording: it has no heapreel header file");
  }
  if (!whole) damaged(kHeaderFile, "it is cut short");
  if (header.version > kFormatVersion) {
    throw Error(path_ + " has format version " + std::to_string(header.version) + ", newer than version " +
                std::to_string(kFormatVersion) + " that this heapreel reads: upgrade heapreel");
  }
  if (header.version == 0) damaged(kHeaderFile, "its format version is 0");
  if (header.size > kMaxHeaderSize) damaged(kHeaderFile, "it claims to be over 1 MiB");
  header_records_.resize(header.size);
  if (!read_fully(file.descriptor, sizeof header, header_records_.data(), header.size)) {
    damaged(kHeaderFile, "it is cut short");
  }
  if (hash(header_records_) != header.checksum) damaged(kHeaderFile, "checksum mismatch");

  format_version_ = header.version;
  stored_bytes_ += file.size;
  for_each<Run>(header_records_, [&](const Run& run) { run_ = run; });
  for_each<ObjectLayout>(header_records_, [&](const ObjectLayout& layout) { object_layout_ = layout; });
  const AddressRange heap = run_.heap;
  if (heap.empty() || heap.size() > kMaxHeapSize || heap.begin.page_offset() != 0 || heap.end.page_offset() != 0) {
    damaged(kHeaderFile, "the heap's range is empty, unaligned or over 1 TiB");
  }
}

const Recording::File& Recording::open_data_file(uint32_t segment) {
  if (const auto known = data_files_.find(segment); known != data_files_.end()) return known->second;
  File file = open_file(data_file_name(segment));
  if (!file.descriptor) damaged(data_file_name(segment), "the file is missing");
  stored_bytes_ += file.size;
  return data_files_.emplace(segment, std::move(file)).first->second;
}

void Recording::read_current_index() {
  for (const uint64_t header_size = stored_bytes_;; stored_bytes_ = header_size) {
    // The index's size is taken before any data file's, so a recording that grows meanwhile stays consistent.
    const File file = open_file(kIndexFile);
    if (!file.descriptor) damaged(kIndexFile, "the file is missing");
    try {
      return read_index(file);
    } catch (const DamageError&) {
      // A running ring may just have replaced this index, and deleted its oldest data file.
      struct stat opened {};
      struct stat current {};
      if (fstat(file.descriptor.get(), &opened) != 0 || stat((path_ + "/" + kIndexFile).c_str(), &current) != 0 ||
          opened.st_ino == current.st_ino) {
        throw;
      }
    }
    epochs_.clear();
    data_files_.clear();
  }
}

void Recording::read_index(const File& file) {
  stored_bytes_ += file.size;
  const size_t entry_size = IndexEntry::size_in(format_version_);
  unfinished_tail_ = file.size % entry_size != 0;

  const uint64_t count = file.size / entry_size;
  std::string batch;
  for (uint64_t position = 0; position < count; ++position) {
    constexpr uint64_t kBatchSize = 256;
    if (position % kBatchSize == 0) {
      batch.resize(std::min(kBatchSize, count - position) * entry_size);
      if (!read_fully(file.descriptor, position * entry_size, batch.data(), batch.size()))
        damaged(kIndexFile, "it cannot be read");
    }
    IndexEntry entry;
    batch.copy(reinterpret_cast<char*>(&entry), entry_size, position % kBatchSize * entry_size);
    const auto bad_entry = [&](const char* what) { damaged(kIndexFile, "entry " + std::to_string(position) + what); };
    if (entry.checksum != entry.compute_checksum(format_version_)) bad_entry(": checksum mismatch");
    if (entry.epoch > kMaxEpoch || entry.begin_offset > entry.end_offset) bad_entry(" holds an impossible number");
    if (epochs_.empty() && !entry.has(IndexEntry::kBase)) bad_entry(" is first, but is not a full state");
    if (!epochs_.empty() && entry.epoch != epochs_.back().epoch + 1) bad_entry(" is out of sequence");
    if (entry.end_offset > open_data_file(entry.segment).size) {
      // After a power cut the last entry can be on disk without its data.
      if (position + 1 < count) {
        damaged(data_file_name(entry.segment), "it is cut short inside epoch " + std::to_string(entry.epoch));
      }
      unfinished_tail_ = true;
      return;
    }
    epochs_.push_back(entry);
  }
  if (!epochs_.empty() && epochs_.back().end_offset < open_data_file(epochs_.back().segment).size) {
    unfinished_tail_ = true;
  }
}

const IndexEntry& Recording::entry(uint64_t epoch) const {
  if (epochs_.empty()) throw Error(path_ + " holds no finished epoch");
  if (epoch < epochs_.front().epoch || epoch > epochs_.back().epoch) {
    throw Error(path_ + " has no epoch " + std::to_string(epoch) + ": its epochs are " +
                std::to_string(epochs_.front().epoch) + " to " + std::to_string(epochs_.back().epoch));
  }
  return epochs_[epoch - epochs_.front().epoch];
}

void Recording::damaged_block(uint64_t epoch, uint64_t offset, const char* what) const {
  damaged(data_file_name(entry(epoch).segment),
          "epoch " + std::to_string(epoch) + ", block at offset " + std::to_string(offset) + ": " + what);
}

BlockHeader Recording::read_block(uint64_t epoch, uint64_t offset, std::string& content) const {
  const IndexEntry& owner = entry(epoch);
  const Descriptor& file = data_files_.at(owner.segment).descriptor;
  const auto bad_block = [&](const char* what) { damaged_block(epoch, offset, what); };

  BlockHeader header;
  if (offset < owner.begin_offset || offset >= owner.end_offset) bad_block("it lies outside the epoch");
  if (!read_fully(file, offset, &header, sizeof header)) bad_block("it cannot be read");
  if (header.size > kMaxBlockSize || header.stored_size > kMaxBlockSize) bad_block("it claims to be over 4 MiB");
  stored_block_.resize(sizeof header + header.stored_size);
  if (!read_fully(file, offset, stored_block_.data(), stored_block_.size())) bad_block("it is cut short");
  if (block_checksum(stored_block_, offset) != header.checksum) bad_block("checksum mismatch");

  const Bytes stored = Bytes(stored_block_).substr(sizeof header);
  if (header.codec == Codec::kNone) {
    content = stored;
  } else {
    content.resize(header.size);
    if (header.codec != Codec::kZstd || ZSTD_decompressDCtx(decompressor_.get(), content.data(), content.size(),
                                                            stored.data(), stored.size()) != content.size()) {
      bad_block("it does not decompress");
    }
  }
  return header;
}

void Recording::read_pages(uint64_t epoch, uint64_t offset, PageBlock& block) const {
  const BlockHeader header = read_block(epoch, offset, packed_pages_);
  if (header.content == Content::kPackedPages) {
    try {
      return unpack_pages(packed_pages_, header.filter_shift, block);
    } catch (const DamageError& damage) {
      damaged_block(epoch, offset, damage.what());
    }
  }
  block = {packed_pages_};
  if (header.content == Content::kWholePages && !undo_filter(block.pages, header.filter_shift))
    damaged_block(epoch, offset, "it does not hold whole pages");
}

std::vector<std::string> Recording::marks(uint64_t epoch) const {
  std::vector<std::string> names;
  if (!entry(epoch).has(IndexEntry::kMarked)) return names;
  std::string contents;
  read_block(epoch, entry(epoch).contents_offset, contents);
  for_each<Mark>(contents, [&](const Mark& mark) { names.emplace_back(mark.name); });
  return names;
}

void Recording::for_each_block(uint64_t epoch, Stream stream, FunctionRef<void(std::string&)> visit) const {
  if (!entry(epoch).has(stream)) return;
  std::string contents;
  read_block(epoch, entry(epoch).contents_offset, contents);
  std::string block;
  uint64_t earliest = 0;
  uint64_t size = 0;
  for_each<BlockRef>(contents, [&](const BlockRef& reference) {
    if (reference.stream != stream) return;
    if (reference.offset < earliest) throw DamageError("epoch " + std::to_string(epoch) + " lists a block twice");
    earliest = reference.offset + 1;
    read_block(epoch, reference.offset, block);
    size += block.size();
    if (size > kStreamAllowance + kMaxStreamExpansion * entry(epoch).stored_bytes()) {
      damaged(data_file_name(entry(epoch).segment), "epoch " + std::to_string(epoch) + " expands over 1,000 times");
    }
    visit(block);
  });
}

std::string Recording::stream(uint64_t epoch, Stream stream) const {
  std::string records;
  for_each_block(epoch, stream, [&](const std::string& block) { records += block; });
  return records;
}

HeapLayout Recording::layout(uint64_t epoch) const {
  return HeapLayout::decode(stream(epoch, Stream::kLayout), run_.heap);
}

std::vector<StoredRun> Recording::stored_runs(uint64_t epoch) const {
  std::vector<StoredRun> runs;
  const auto out_of_order = [&] {
    return DamageError("epoch " + std::to_string(epoch) + " lists pages out of order or outside the heap");
  };
  const std::string records = stream(epoch, Stream::kPages);
  for_each<PageChunk>(records, [&](const PageChunk& chunk) {
    Address position = run_.heap.begin;
    uint64_t pages = 0;
    for (Decoder decoder(chunk.runs); !decoder.done();) {
      const uint64_t skipped = decoder.varint();
      const uint64_t held = decoder.varint();
      const Address begin = position + skipped * kPageSize;
      position = begin + held * kPageSize;
      if (skipped > kMaxHeapSize / kPageSize || held == 0 || held > kMaxPagesPerChunk - pages ||
          position > run_.heap.end || (!runs.empty() && begin < runs.back().range.end)) {
        throw out_of_order();
      }
      runs.push_back({{begin, position}, chunk.offset, pages * kPageSize});
      pages += held;
    }
  });

  const auto held_runs = static_cast<ptrdiff_t>(runs.size());
  for_each<LeftOutPages>(records, [&](const LeftOutPages& pages) {
    const uint64_t room = run_.heap.size() / kPageSize;
    if (pages.count == 0 || pages.first > room || pages.count > room - pages.first) throw out_of_order();
    const Address begin = run_.heap.begin + pages.first * kPageSize;
    if (std::ssize(runs) > held_runs && begin < runs.back().range.end) throw out_of_order();
    runs.push_back({{begin, begin + pages.count * kPageSize}, StoredRun::kLeftOut});
  });
  std::ranges::inplace_merge(runs, runs.begin() + held_runs, {}, [](const StoredRun& run) { return run.range.begin; });
  const auto overlap = [](const StoredRun& one, const StoredRun& next) { return next.range.begin < one.range.end; };
  if (std::ranges::adjacent_find(runs, overlap) != runs.end()) throw out_of_order();
  return runs;
}

std::vector<SourceRun> Recording::directory(uint64_t epoch) const {
  std::vector<SourceRun> runs;
  Address position = run_.heap.begin;
  for_each<PageSources>(stream(epoch, Stream::kDirectory), [&](const PageSources& sources) {
    for (Decoder decoder(sources.runs); !decoder.done();) {
      const uint64_t room = (run_.heap.end - position) / kPageSize;
      const uint64_t skipped = decoder.varint();
      const uint64_t held = decoder.varint();
      const uint64_t age = decoder.varint();
      if (skipped > room || held == 0 || held > room - skipped || age > epoch - epochs_.front().epoch) {
        throw DamageError("epoch " + std::to_string(epoch) + " has a directory that leads outside the recording");
      }
      const Address begin = position + skipped * kPageSize;
      position = begin + held * kPageSize;
      runs.push_back({{begin, position}, epoch - age});
    }
  });
  return runs;
}

}  // namespace heapreel::format
