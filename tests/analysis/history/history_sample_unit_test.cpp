#include "analysis/history/history_sample.h"

#include <fcntl.h>

#include <random>
#include <set>

#include "format/write/epoch_writer.h"
#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {
namespace {

void write_empty_epochs(const Scratch& scratch, uint64_t count) {
  const AddressRange heap{Address(1ULL << 32), Address(1ULL << 33)};
  write_file(scratch / format::kHeaderFile, format::encode_header_file({.heap = heap}, {}));
  const auto create = [&](const char* name) { return open((scratch / name).c_str(), O_WRONLY | O_CREAT, 0600); };
  const Descriptor data(create(format::kFirstDataFile));
  const Descriptor index(create(format::kIndexFile));
  std::vector<char> workspace(format::EpochWriter::workspace_size());
  for (format::IndexEntry entry{.flags = format::IndexEntry::kBase}; entry.epoch < count; ++entry.epoch) {
    REQUIRE(format::EpochWriter(data.get(), index.get(), heap.begin, workspace).commit(entry) == 0);
  }
}

// Its time is its place in the history.
analysis::HistoryEntry sampled_store(uint64_t epoch, uint64_t place, uint64_t number, int outer_line) {
  analysis::HistoryEntry entry{.event = analysis::HistoryEntry::Event::kChanged, .epoch = epoch, .time_ns = place};
  entry.value.kind = analysis::ValueView::Kind::kPrimitive;
  entry.value.primitive = {hotspot::Type::kLong, number};
  entry.attribution.writer.emplace().frames = {{.method = "set", .line = 1}, {.method = "run", .line = outer_line}};
  return entry;
}

TEST_CASE("a folded history keeps each group's extremes and last change, each stack, and all of a quiet group") {
  constexpr uint64_t kEpochs = 6;
  constexpr size_t kCapacity = 200;
  const Scratch scratch;
  write_empty_epochs(scratch, kEpochs);
  const format::Recording recording(scratch.path());
  const analysis::EpochGroups groups(recording, kEpochs);
  std::mt19937_64 random(GENERATE(range(0, 12)));
  analysis::HistorySample sample(groups, kCapacity, [](const analysis::HistoryEntry& entry) {
    return analysis::SampledChange{.time_ns = entry.time_ns};
  });

  std::set<uint64_t> due;
  std::set<int> lines;
  std::map<uint64_t, uint64_t> all_places;  // By number.
  for (uint64_t epoch = 0; epoch < kEpochs; ++epoch) {
    const bool is_quiet = random() % 2 == 0;
    std::map<uint64_t, uint64_t> places;
    for (uint64_t left = 1 + random() % (is_quiet ? 9 : 2'000); left > 0; --left) {
      // No two are equal, and a double cannot tell most of them apart.
      const uint64_t place = all_places.size();
      const uint64_t number = (1ULL << 62) + (place * 7'919) % 12'007;
      const int line = random() % 300 == 0 ? static_cast<int>(random() % 20) : 0;
      sample.add(sampled_store(epoch, place, number, line));
      places[number] = all_places[number] = place;
      if (lines.insert(line).second || is_quiet || left == 1) due.insert(place);
    }
    due.insert({places.begin()->second, places.rbegin()->second});
    CHECK(sample.counts()[epoch] == places.size());
  }

  const auto taken = [&](size_t limit) {
    std::vector<uint64_t> places;
    for (const analysis::SampledChange* change : sample.take(limit)) places.push_back(change->time_ns);
    return places;
  };
  const std::vector<uint64_t> kept = taken(kCapacity);
  CHECK(kept.size() == std::min(kCapacity, all_places.size()));
  CHECK(std::is_sorted(kept.begin(), kept.end()));
  CHECK(std::includes(kept.begin(), kept.end(), due.begin(), due.end()));
  CHECK(sample.has_every_kind(kCapacity));

  const std::set<uint64_t> extremes = {all_places.begin()->second, all_places.rbegin()->second};
  CHECK(taken(2) == std::vector(extremes.begin(), extremes.end()));
  CHECK_FALSE(sample.has_every_kind(2));
}

}  // namespace
}  // namespace heapreel::test
