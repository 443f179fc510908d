// The reading commands, over recordings whose checksums are right and whose contents need not be.

#include <fcntl.h>

#include <fstream>
#include <sstream>

#include "base/descriptor.h"
#include "format/write/epoch_writer.h"
#include "fuzz/items.h"
#include "fuzz/target.h"

namespace heapreel::fuzz {
namespace {

using namespace format;

Descriptor create(const std::string& name) {
  write_scratch(name, "");
  return Descriptor(open(scratch_path(name).c_str(), O_WRONLY | O_APPEND));
}

void write_epochs(std::span<const Item> items) {
  static std::vector<char> workspace(EpochWriter::workspace_size());
  const Descriptor data = create(kFirstDataFile);
  const Descriptor index = create(kIndexFile);
  std::string image(kImageSize, '\0');
  for (size_t begin = 0, end = 0; end < items.size(); ++end) {
    if (items[end].tag != EpochEnd::kTag) continue;
    const auto epoch = items.subspan(begin, end - begin);
    const auto cut = items[end].record().as<EpochEnd>();
    const std::string earlier = begin == 0 ? std::string(kImageSize, '?') : image;
    const bool lacks_garbage = cut.time_ns % 2 != 0;
    begin = end + 1;

    EpochWriter writer(data.get(), index.get(), kHeapStart, workspace);
    apply_heap_bytes(epoch, image);
    for (uint64_t page = 0; page < kImageSize; page += kPageSize) {
      if (image.compare(page, kPageSize, earlier, page, kPageSize) == 0) continue;
      // The time chooses words to leave out, so that they change as inputs do.
      PageMask left_out{};
      if (lacks_garbage)
        left_out.fill(page / kPageSize == cut.time_ns / 2 % 4 ? UINT64_MAX : cut.time_ns & ~uint64_t{0xff});
      if (is_full(left_out)) {
        writer.add_left_out_page(kHeapStart + page);
      } else {
        writer.add_page(kHeapStart + page, &image[page], left_out);
      }
    }
    for (const Stream stream :
         {Stream::kLayout, Stream::kSelfCheck, Stream::kWrites, Stream::kCollections, Stream::kMoves, Stream::kClasses,
          Stream::kRoots, Stream::kDirectory, Stream::kWatches, Stream::kTraceNames, Stream::kTraceStores,
          Stream::kFrozenSites, Stream::kMarks, Stream::kAllocations}) {
      writer.select(stream);
      writer.append(stream_of(epoch, stream));
    }
    if (const Bytes mark = last_of<Mark>(epoch).name; !mark.empty()) writer.add_mark(mark);
    writer.commit({.epoch = cut.epoch,
                   .time_ns = cut.time_ns,
                   .collections = cut.collections,
                   .cause = cut.cause,
                   .flags = cut.flags,
                   .left_out_bytes = lacks_garbage ? kPageSize : 0});
  }
}

std::string read_scratch(const std::string& name) {
  std::ostringstream content;
  content << std::ifstream(scratch_path(name), std::ios::binary).rdbuf();
  return content.str();
}

// Small blocks, such as tables of contents and lists of pages, are not compressed, so this reaches their records.
void patch_block(std::string& data, const FilePatch& patch) {
  size_t begin = 0;
  const auto size = [&] {
    return sizeof(BlockHeader) + item_at<BlockHeader>(Bytes(data).substr(begin), 0).stored_size;
  };
  const auto whole = [&] { return sizeof(BlockHeader) <= data.size() - begin && size() <= data.size() - begin; };
  for (uint64_t skipped = 0; skipped < patch.block && whole(); ++skipped) begin += size();
  if (!whole()) return;
  const size_t offset = patch.offset % size();
  patch.bytes.copy(&data[begin + offset], size() - offset);
  const uint64_t checksum = whole() ? block_checksum(Bytes(data).substr(begin, size()), begin) : 0;
  std::memcpy(&data[begin], &checksum, sizeof checksum);
}

void patch_entry(std::string& index, const FilePatch& patch) {
  if (patch.block >= index.size() / sizeof(IndexEntry)) return;
  char* entry = &index[patch.block * sizeof(IndexEntry)];
  const size_t offset = patch.offset % sizeof(IndexEntry);
  patch.bytes.copy(entry + offset, sizeof(IndexEntry) - offset);
  const uint64_t checksum = item_at<IndexEntry>(index, patch.block).compute_checksum();
  std::memcpy(entry, &checksum, sizeof checksum);
}

void write_recording(std::span<const Item> items) {
  write_scratch(kHeaderFile, encode_header_file(last_of<Run>(items), last_of<ObjectLayout>(items)));
  write_epochs(items);
  std::string data = read_scratch(kFirstDataFile);
  std::string index = read_scratch(kIndexFile);
  for (const Item& item : items) {
    if (item.tag != FilePatch::kTag) continue;
    const auto patch = item.record().as<FilePatch>();
    patch.in_index ? patch_entry(index, patch) : patch_block(data, patch);
  }
  write_scratch(kFirstDataFile, data);
  write_scratch(kIndexFile, index);
}

}  // namespace

void test_one(std::string_view input) {
  const std::vector<Item> items = split_items(input);
  std::vector<std::string> questions = questions_of(items);
  if (questions.size() < 2 || !attempt([&] { write_recording(items); })) return;
  const std::string recording = scratch_path("");
  const std::string& path = questions[0];
  const std::string state = recording + "@" + questions[1];
  // The size chooses among the options, so that they change as inputs do.
  const std::string style = input.size() % 2 == 0 ? "" : "--json";
  const bool variant = input.size() / 2 % 2 == 0;

  if (!run_command({"info", recording, style})) return;
  run_command({"epochs", recording, style});
  run_command({"verify", recording, style});
  run_command({"read", state, to_string(kHeapStart + 1000), "200", style});
  if (variant) {
    run_command({"writes", recording, style});
    run_command({"writes", recording, "--collector", style});
    run_command({"history", state, path, style});
    run_command({"history", recording, "Order.next", style});
    run_command({"threads", state, style});
    run_command({"get", state, "thread[\"main\"].order.cents", style});
    run_command({"why", recording, path, style});
    run_command({"export", state, "--core=/dev/null"});
  } else {
    run_command({"writes", recording, "--top", style});
    run_command({"when", recording, path + " == 101", style});
    run_command({"when", recording, "Order.cents < 0", "--all", style});
    run_command({"verify", recording, "--heap", style});
    run_command({"pollution", recording, style});
    run_command({"diff", state, recording, style});
  }
}

}  // namespace heapreel::fuzz
