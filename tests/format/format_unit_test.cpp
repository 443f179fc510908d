// Seeded properties of the format's encodings.

#include <fcntl.h>

#include <map>
#include <random>
#include <set>

#include "format/moves.h"
#include "format/page_filter.h"
#include "format/write/epoch_writer.h"
#include "memory/epoch_memory.h"
#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {
namespace {

using namespace format;

const AddressRange kHeap{Address(0x7f00'0000'0000), Address(0x7f00'0000'0000) + 300 * kPageSize};

std::string random_bytes(std::mt19937_64& random, size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

HeapLayout random_layout(std::mt19937_64& random) {
  HeapLayout layout;
  const auto words = [&](uint64_t pages) { return random() % (pages * kPageSize / kWordSize) * kWordSize; };
  for (Address begin = kHeap.begin + words(9), end; (end = begin + 8 + words(60)) <= kHeap.end;
       begin = end + words(9) * (random() % 2)) {
    layout.spaces.push_back({{begin, end}, SpaceKind::kEden});
    for (Address gap = begin + words(20), gap_end; (gap_end = gap + words(4)) <= end; gap = gap_end + words(20)) {
      layout.gaps.push_back({{gap, gap_end}});
    }
  }
  return layout;
}

// By the definition, a word at a time.
std::set<Address> used_pages_of(const HeapLayout& layout) {
  std::vector<bool> used(kHeap.size() / kWordSize);
  const auto fill = [&](AddressRange range, bool value) {
    std::fill_n(used.begin() + static_cast<int64_t>((range.begin - kHeap.begin) / kWordSize), range.size() / kWordSize,
                value);
  };
  for (const Space& space : layout.spaces) fill(space.range, true);
  for (const Gap& gap : layout.gaps) fill(gap.range, false);
  std::set<Address> pages;
  for (size_t word = 0; word < used.size(); ++word) {
    if (used[word]) pages.insert((kHeap.begin + word * kWordSize).page_floor());
  }
  return pages;
}

TEST_CASE("any history of pages reads back at every epoch, and unused pages read as missing") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  const Scratch scratch;
  write_file(scratch / kHeaderFile, encode_header_file({.heap = kHeap}, {}));
  const Descriptor data(open((scratch / kFirstDataFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  const Descriptor index(open((scratch / kIndexFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  std::vector<char> workspace(EpochWriter::workspace_size());

  std::vector<std::map<Address, std::string>> states(1);
  for (uint64_t epoch = 0; epoch < 8; ++epoch) {
    EpochWriter writer(data.get(), index.get(), kHeap.begin, workspace);
    const HeapLayout layout = random_layout(random);
    std::map<Address, std::string> state;
    for (const Address page : used_pages_of(layout)) {
      if (states.back().contains(page) && random() % 3 != 0) {
        state[page] = states.back()[page];
        continue;
      }
      state[page] =
          epoch % 2 == 0 ? random_bytes(random, kPageSize) : std::string(kPageSize, static_cast<char>(random()));
      writer.add_page(page, state[page].data());
    }
    for (const Space& space : layout.spaces) writer.put(space);
    for (const Gap& gap : layout.gaps) writer.put(gap);
    REQUIRE(writer.commit({.epoch = epoch, .flags = static_cast<uint8_t>(epoch == 0 ? IndexEntry::kBase : 0)}) == 0);
    states.push_back(std::move(state));
    // What a child that died leaves behind.
    write_fully(data.get(), random_bytes(random, random() % 100));
  }

  const Recording recording(scratch.path());
  memory::PageStore store(recording, 4 * kPageSize);
  REQUIRE(recording.epochs().size() == 8);
  for (uint64_t epoch = 0; epoch < 8; ++epoch) {
    const memory::EpochMemory heap(store, epoch);
    std::map<Address, std::string> found;
    std::string content(kPageSize, '\0');
    for (Address page = kHeap.begin - kPageSize; page <= kHeap.end; page += kPageSize) {
      if (heap.read(page, content.data(), kPageSize)) found[page] = content;
    }
    const bool same = found == states[epoch + 1];
    CHECK(same);
  }
}

TEST_CASE("packed pages give back their kept words and their masks") {
  std::mt19937_64 random(6);
  const auto packer = std::make_unique<PagePacker>();
  std::vector<char> content(PagePacker::kCapacity);
  for (int round = 0; round < 30; ++round) {
    PageBlock expected;
    while (!packer->is_full()) {
      std::array<uint64_t, kPageSize / kWordSize> words;
      PageMask& left_out = expected.left_out.emplace_back();
      const uint64_t run = 1 + random() % (round % 3 == 0 ? 2 : 600);
      bool is_kept = false;
      for (size_t index = 0; index < words.size(); ++index) {
        if (index == 0 || random() % run == 0) is_kept = index == 0 ? random() % 2 == 0 : !is_kept;
        words[index] = is_kept ? random() % 8192 : 0;
        left_out[index / 64] |= uint64_t{!is_kept} << index % 64;
      }
      expected.pages += format::as_bytes(std::span(words));
      packer->add(words.data(), left_out, 4096, 3, content.data());
    }
    PageBlock found;
    const Bytes packed = packer->finish(content.data());
    unpack_pages(packed, 3, found);
    const bool same = found.pages == expected.pages && found.left_out == expected.left_out;
    REQUIRE(same);
    CHECK_THROWS_AS(unpack_pages(packed.substr(kWordSize), 3, found), DamageError);
  }
}

TEST_CASE("the page filter undoes itself wherever the page lies, and makes near references repeat") {
  std::mt19937_64 random(5);
  using Page = std::array<uint32_t, kPageSize / 4>;
  const auto filtered = [](Page page, Address address, uint32_t shift) {
    filter_part(page.data(), page.data(), {}, filter_origin(address, Address(), shift), shift);
    return page;
  };
  const uint32_t rare = filtered({0x80000000}, Address(0x80000000), 0)[0];
  for (int round = 0; round < 300; ++round) {
    const uint32_t shift = random() % 5;
    const uint64_t place = round % 2 == 0 ? rare - 20'000 + random() % 40'000 : static_cast<uint32_t>(random());
    const Address address = Address(place << shift).page_floor();
    Page page{};
    for (uint32_t& word : page) word = (random() % 2 == 0 ? place : rare) - 10'000 + random() % 20'000;
    const bool same = filtered(filtered(page, address, shift), address, shift) == page;
    REQUIRE(same);
  }
  CHECK(filtered({0x90000010}, Address(0x90000000), 0)[0] == filtered({0xa0000010}, Address(0xa0000000), 0)[0]);
}

TEST_CASE("a record decodes to what was encoded, and damaged bytes never read out of bounds") {
  std::mt19937_64 random(4);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    const std::string name = random_bytes(random, random() % 300);
    const Frame frame{.key = random() >> random() % 64,
                      .class_name = name,
                      .line = static_cast<int32_t>(random()),
                      .tier = Tier::kC2};
    StringSink sink;
    sink.put(frame);
    Frame decoded;
    for_each<Frame>(sink.bytes(), [&](const Frame& each) { decoded = each; });
    REQUIRE(std::tie(decoded.key, decoded.class_name, decoded.line, decoded.tier) ==
            std::tie(frame.key, frame.class_name, frame.line, frame.tier));

    std::string damaged = sink.bytes();
    damaged[random() % 16 % damaged.size()] = static_cast<char>(random());
    try {
      for_each<Frame>(damaged, [&](const Frame& each) {
        if (!each.class_name.empty()) REQUIRE(each.class_name.end() <= Bytes(damaged).end());
      });
    } catch (const DamageError&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("fields that a record lacks keep their defaults, and unknown records are skipped") {
  Frame frame;
  for_each<Frame>(Bytes("\x7f\x02xy\x09\x01\x2a", 7), [&](const Frame& each) { frame = each; });
  CHECK(frame.key == 42);
  CHECK(frame.line == -1);
}

TEST_CASE("moves map the same words after encoding") {
  std::mt19937_64 random(5);
  std::array<char, 200> buffer{};
  MoveEncoder encoder(buffer);
  std::map<Address, Address> expected;
  std::map<Address, Address> decoded;
  const auto note = [](std::map<Address, Address>& words, Move move) {
    for (uint64_t offset = 0; offset < move.from.size(); offset += kWordSize)
      words[move.from.begin + offset] = move.to + offset;
  };
  const auto drain = [&] { for_each_move(encoder.take(), [&](Move move) { note(decoded, move); }); };
  Move move{{kHeap.begin, kHeap.begin}, kHeap.end};
  for (int count = 0; count < 3000; ++count) {
    const Address from = move.from.end + random() % 2 * 64;
    move = {{from, from + (2 + random() % 5) * kWordSize},
            random() % 2 == 0 ? move.to + move.from.size() : Address(random() >> 20 << 3)};
    if (!encoder.has_room()) drain();
    encoder.add(move);
    note(expected, move);
  }
  drain();
  const bool same = decoded == expected;
  CHECK(same);
}

}  // namespace
}  // namespace heapreel::test
