// A log of collections can overflow, and then the index counts more of them than it holds.

#include "analysis/state/relocations.h"

#include <fcntl.h>

#include "format/write/epoch_writer.h"
#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {
namespace {

using analysis::Relocations;

constexpr AddressRange kLoggedHeap{Address(0xf000'0000), Address(0xf010'0000)};

// Of an epoch in which the count of collections rose from 10 to 15, and only those of `logged` have records.
Relocations relocations_with(const std::vector<uint32_t>& logged) {
  using namespace format;
  const Scratch scratch;
  write_file(scratch / kHeaderFile, encode_header_file({.heap = kLoggedHeap}, {}));
  const Descriptor data(open((scratch / kFirstDataFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  const Descriptor index(open((scratch / kIndexFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  std::vector<char> workspace(EpochWriter::workspace_size());
  StringSink records;
  for (const uint32_t number : logged) records.put(Collection{number, CollectionKind::kYoung});
  for (const uint32_t epoch : {0, 1}) {
    EpochWriter writer(data.get(), index.get(), kLoggedHeap.begin, workspace);
    writer.select(Stream::kCollections);
    writer.append(epoch == 0 ? "" : records.bytes());
    REQUIRE(writer.commit({.epoch = epoch, .collections = 10 + 5 * epoch, .flags = IndexEntry::kBase}) == 0);
  }
  return {Recording(scratch.path()), 1};
}

// Whether an old object can be followed between these counts, which must not depend on the direction.
bool follows(const Relocations& relocations, uint32_t earlier, uint32_t later) {
  const bool forwards = relocations.forward(kLoggedHeap.begin, earlier, later).known();
  CHECK(relocations.backward(kLoggedHeap.begin, later, earlier).known() == forwards);
  return forwards;
}

TEST_CASE("a collection that is missing from the log counts as a full one") {
  const Relocations whole = relocations_with({11, 12, 13, 14, 15});
  CHECK_FALSE(whole.has_full_collection());
  CHECK(follows(whole, Relocations::kEpochStart, Relocations::kEpochEnd));

  for (const std::vector<uint32_t>& logged :
       {std::vector<uint32_t>{}, {11, 12, 13, 14}, {12, 13, 14, 15}, {11, 12, 15}, {9, 11, 12, 13, 14, 15}}) {
    CAPTURE(logged);
    const Relocations partial = relocations_with(logged);
    CHECK(partial.has_full_collection());
    CHECK_FALSE(follows(partial, Relocations::kEpochStart, Relocations::kEpochEnd));
    CHECK(follows(partial, 15, Relocations::kEpochEnd));
    CHECK(follows(partial, 13, 13));
  }

  // The last one before the log filled up may have lost some of its ranges.
  const Relocations cut_short = relocations_with({11, 12, 13});
  CHECK(follows(cut_short, Relocations::kEpochStart, 12));
  CHECK_FALSE(follows(cut_short, 12, 13));
  CHECK_FALSE(follows(cut_short, 14, 15));
}

}  // namespace
}  // namespace heapreel::test
