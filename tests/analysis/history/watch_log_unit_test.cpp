// Watch records that the recorder would never write, in a recording whose checksums are right.

#include <fcntl.h>

#include "format/watch_records.h"
#include "format/write/epoch_writer.h"
#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

template <class... Records>
std::string encoded_records(const Records&... records) {
  format::StringSink sink;
  (sink.put(records), ...);
  return sink.bytes();
}

// An empty heap, and a second epoch with these records.
void write_watched(const Scratch& scratch, const std::string& watch, const std::string& records) {
  using namespace format;
  const AddressRange heap{Address(0xf000'0000), Address(0xf010'0000)};
  write_file(scratch / kHeaderFile, encode_header_file({.heap = heap, .watches = watch}, {}));
  const Descriptor data(open((scratch / kFirstDataFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  const Descriptor index(open((scratch / kIndexFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  std::vector<char> workspace(EpochWriter::workspace_size());
  for (const uint64_t epoch : {0, 1}) {
    EpochWriter writer(data.get(), index.get(), heap.begin, workspace);
    writer.select(Stream::kWatches);
    writer.append(epoch == 0 ? "" : records);
    REQUIRE(writer.commit({.epoch = epoch, .time_ns = epoch * 1'000'000'000, .flags = IndexEntry::kBase}) == 0);
  }
}

TEST_CASE("damaged watch records are refused with the cause") {
  using namespace format;
  const std::string number = encoded_records(WatchedValue{10, 1});
  const std::string start = encoded_records(WatchStatus{0, 0, Arming::kArmed}, Write{.site = 1});
  const WatchedChange sound{.kind = ChangeKind::kStore, .site = 1, .before = number, .after = number};
  const auto with = [&](auto WatchedChange::*member, auto value) {
    WatchedChange change = sound;
    change.*member = value;
    return start + encoded_records(change);
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {encoded_records(WatchStatus{1, 0, Arming::kArmed}), "the header does not list"},
      {encoded_records(WatchStatus{0, 0, Arming{9}}), "no known state"},
      {encoded_records(WatchStatus{0, 0, Arming::kArmed, {}, Address(8), 2}), "no part of its path"},
      {encoded_records(sound), "before its watch's status"},

      {with(&WatchedChange::element, 1), "outside its watch's range"},
      {with(&WatchedChange::kind, ChangeKind{0}), "no known kind"},
      {with(&WatchedChange::site, 2), "a site that its epoch does not define"},
      {with(&WatchedChange::before, Bytes()), "lacks a value"},
      {with(&WatchedChange::after, encoded_records(WatchedValue{3})), "no known type"}};
  for (const auto& [records, cause] : cases) {
    const Scratch scratch;
    write_watched(scratch, "Shop.TOTAL", records);
    const std::string said = refusal({"history", scratch.path(), "Shop.TOTAL"});
    CAPTURE(cause, said);
    CHECK(contains(said, cause));
  }
  const Scratch scratch;
  write_watched(scratch, "Shop", "");
  CHECK(contains(refusal({"info", scratch.path()}), "the recorder would have refused"));
}

TEST_CASE("an epoch without a watch's status is a gap") {
  const Scratch scratch;
  write_watched(scratch, "Shop.TOTAL", "");
  const Json watch = ask({"info", scratch.path()}).at("watches").at(0);
  CHECK(watch.at("resolved") == false);
  CHECK(watch.at("gaps") == 1);
}

}  // namespace
}  // namespace heapreel::test
