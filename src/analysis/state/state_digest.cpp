#include "analysis/state/state_digest.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/hash.h"

namespace heapreel::analysis {
namespace {

class StateDigest {
 public:
  void add(format::Bytes bytes) {
    for (uint64_t& half : halves_) half = hash(bytes, half);
  }
  void add(std::initializer_list<uint64_t> numbers) {
    add(format::as_bytes(std::span(numbers.begin(), numbers.end())));
  }
  std::string text() const { return fmt::format("{:016x}{:016x}", halves_[0], halves_[1]); }

 private:
  std::array<uint64_t, 2> halves_{1, 2};
};

// Another build may trace by other rules, whatever its version says.
void add_this_build(StateDigest& digest) {
  struct stat program {};
  if (stat("/proc/self/exe", &program) != 0) throw Error("the program's file is unknown");
  digest.add(HEAPREEL_VERSION);
  digest.add({program.st_ino, static_cast<uint64_t>(program.st_size), static_cast<uint64_t>(program.st_mtim.tv_sec),
              static_cast<uint64_t>(program.st_mtim.tv_nsec)});
}

void add_layouts(StateDigest& digest, const State& state) {
  format::StringSink records;
  records.put(state.object_layout());
  for (const format::Space& space : state.heap_layout().spaces) records.put(space);
  for (const format::Gap& gap : state.heap_layout().gaps) records.put(gap);
  digest.add(records.bytes());
}

// The bytes themselves, not the checksum that they claim, so that damage is met and reported as it is with no cache.
void add_stored_block(StateDigest& digest, const Descriptor& file, uint64_t offset, std::string& bytes) {
  const auto read_start = [&](size_t size) {
    bytes.resize(size);
    if (pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)) != std::ssize(bytes))
      throw DamageError("a block is cut short");
  };
  read_start(sizeof(format::BlockHeader));
  const uint64_t stored_size = format::item_at<format::BlockHeader>(bytes, 0).stored_size;
  read_start(sizeof(format::BlockHeader) + std::min<uint64_t>(stored_size, format::kMaxBlockSize));
  digest.add(bytes);
}

void add_stored_pages(StateDigest& digest, const format::Recording& recording, const memory::EpochMemory& memory) {
  std::vector<std::pair<uint64_t, uint64_t>> blocks;  // Epoch and offset.
  for (const AddressRange run : memory.used_runs()) {
    for (Address page = run.begin; page < run.end; page += kPageSize) {
      const auto version = memory.version(page).value_or(memory::PageStore::Version{});
      digest.add({version.epoch, version.block_offset, version.offset_in_block});
      const std::pair block(version.epoch, version.block_offset);
      if (block.second != format::StoredRun::kLeftOut && (blocks.empty() || blocks.back() != block))
        blocks.push_back(block);
    }
  }
  std::sort(blocks.begin(), blocks.end());
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  std::map<uint32_t, Descriptor> files;
  std::string bytes;
  for (const auto& [epoch, offset] : blocks) {
    const format::IndexEntry& entry = recording.entry(epoch);
    Descriptor& file = files[entry.segment];
    if (!file) {
      const std::string path = recording.path() + "/" + format::data_file_name(entry.segment);
      file = Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    }
    digest.add({entry.checksum});
    add_stored_block(digest, file, offset, bytes);
  }
}

// Gaps too, since a bad reference may lead into one.
void add_heap_bytes(StateDigest& digest, const State& state) {
  constexpr uint64_t kPieceSize = 256 << 10;
  std::string bytes;
  for (const format::Space& space : state.heap_layout().spaces) {
    for (Address next = space.range.begin; next < space.range.end; next += bytes.size()) {
      bytes.resize(std::min(kPieceSize, space.range.end - next));
      if (!state.memory().read(next, bytes.data(), bytes.size())) throw Error("part of the heap is missing");
      digest.add(bytes);
    }
  }
}

}  // namespace

std::optional<std::string> digest_of(const State& state) {
  try {
    StateDigest digest;
    add_this_build(digest);
    add_layouts(digest, state);
    digest.add(state.class_records());
    digest.add(state.root_records());
    if (state.timeline()) {
      add_stored_pages(digest, state.timeline()->recording(), static_cast<const memory::EpochMemory&>(state.memory()));
    } else {
      add_heap_bytes(digest, state);
    }
    return digest.text();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace heapreel::analysis
