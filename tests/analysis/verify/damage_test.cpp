// What the reader makes of a real recording that is not as it should be.

#include <fcntl.h>

#include <random>

#include "format/write/epoch_writer.h"
#include "memory/epoch_memory.h"
#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;
using format::Stream;

// States: start, "one", "two", exit. The buffer's contents change between the marks.
struct Recorded {
  Recorded() {
    Process puppet(default_jvm().record(reel, {"--self-check", "--interval", "0"}, {"-Xmx64m", "Puppet"}));
    for (const char* command : {"fill 1", "shrink", "mark one", "fill 2", "mark two"}) puppet.converse(command);
    buffer_page = Address(std::stoull(puppet.converse("where"))).page_ceiling();
    REQUIRE(puppet.finish().status == 0);
  }

  Scratch scratch;
  std::string reel = scratch / "run.reel";
  Address buffer_page;
};

// A copy with valid checksums, as a recorder that had missed one write would have made it.
void copy_withholding(const std::string& from, const std::string& to, uint64_t epoch, Address page) {
  fs::copy(from, to);
  const Descriptor data(open((to + "/data.0").c_str(), O_WRONLY | O_TRUNC | O_APPEND));
  const Descriptor index(open((to + "/index").c_str(), O_WRONLY | O_TRUNC | O_APPEND));
  const format::Recording recording(from);
  memory::PageStore store(recording);
  std::vector<char> workspace(format::EpochWriter::workspace_size());
  for (const format::IndexEntry& entry : recording.epochs()) {
    format::EpochWriter writer(data.get(), index.get(), recording.run().heap.begin, workspace);
    const memory::EpochMemory heap(store, entry.epoch);
    for (const format::StoredRun& run : recording.stored_runs(entry.epoch)) {
      for (Address address = run.range.begin; address < run.range.end; address += kPageSize) {
        const auto content = heap.load<std::array<char, kPageSize>>(address);
        if (entry.epoch != epoch || address != page) writer.add_page(address, content.value().data());
      }
    }
    for (const Stream stream : {Stream::kLayout, Stream::kSelfCheck}) {
      writer.select(stream);
      writer.append(recording.stream(entry.epoch, stream));
    }
    REQUIRE(writer.commit(entry) == 0);
  }
}

void change_byte(const std::string& path, size_t offset, char mask) {
  std::string content = read_file(path);
  content.at(offset) = static_cast<char>(content.at(offset) ^ mask);
  write_file(path, content);
}

TEST_CASE_METHOD(Recorded, "verify fails when one dirty page is withheld") {
  copy_withholding(reel, scratch / "whole.reel", 2, Address());
  CHECK(ask({"verify", scratch / "whole.reel"})["ok"] == true);

  copy_withholding(reel, scratch / "stale.reel", 2, buffer_page);
  const Json stale = ask({"verify", scratch / "stale.reel"}, 1);
  CHECK(stale["ok"] == false);
  CHECK(contains(stale["problems"][0],
                 "epoch 2: page " + to_string(buffer_page) + " differs from its self-check hash (1 of"));

  const Address first_page = format::Recording(reel).stored_runs(0).front().range.begin;
  copy_withholding(reel, scratch / "holed.reel", 0, first_page);
  CHECK(contains(ask({"verify", scratch / "holed.reel"}, 1)["problems"][0], "was not stored"));
  CHECK(contains(run_expecting(2, heapreel({"read", scratch / "holed.reel@0", to_string(first_page), "8"})).err,
                 "never stored"));
}

TEST_CASE_METHOD(Recorded, "a torn tail loses only the unfinished epoch") {
  const auto [data_lost, index_lost] = GENERATE(table<int, int>({{0, 1}, {0, 160}, {100, 160}, {100, 0}}));
  CAPTURE(data_lost, index_lost);
  const Words question = {"read", reel + "@mark:two", to_string(buffer_page), "4096"};
  const Json answer = ask(question);
  fs::resize_file(reel + "/data.0", fs::file_size(reel + "/data.0") - data_lost);
  fs::resize_file(reel + "/index", fs::file_size(reel + "/index") - index_lost);

  CHECK(ask({"info", reel})["complete"] == false);
  CHECK(ask({"info", reel})["epochs"] == 3);
  CHECK(ask(question) == answer);
  CHECK(contains(run_expecting(0, heapreel({"verify", reel})).out, "unfinished epoch"));
}

TEST_CASE_METHOD(Recorded, "verify notices a changed byte anywhere") {
  std::mt19937 random(7);
  for (const char* name : {"/header", "/index", "/data.0"}) {
    for (int round = 0; round < 12; ++round) {
      // The header's first 12 bytes make it foreign or newer instead.
      const size_t offset = 12 + random() % (fs::file_size(reel + name) - 12);
      const auto mask = static_cast<char>(1 << random() % 8);
      CAPTURE(name, offset);
      change_byte(reel + name, offset, mask);
      CHECK(contains(ask({"verify", reel}, 1)["problems"][0], name + 1));
      change_byte(reel + name, offset, mask);
    }
  }
  CHECK(ask({"verify", reel})["ok"] == true);
}

TEST_CASE_METHOD(Recorded, "a missing, foreign, damaged or newer recording gets its cause") {
  const auto check_all = [](const std::string& path, int verify_status, const std::string& cause) {
    for (const Words& command :
         {Words{"info", path}, {"epochs", path}, {"writes", path}, {"read", path + "@0", "0", "1"}}) {
      const Outcome outcome = run_expecting(2, heapreel(command));
      CAPTURE(outcome.err);
      CHECK(contains(outcome.err, cause));
      CHECK(outcome.out.empty());
    }
    const Outcome verdict = run_expecting(verify_status, heapreel({"verify", path}));
    CHECK(contains(verdict.out + verdict.err, cause));
  };
  check_all(scratch / "absent.reel", 2, "No such file");
  check_all(scratch.path(), 2, "not a heapreel recording");
  write_file(scratch / "notes.txt",
             "a text file that is long enough to hold a header of sixty-four bytes, if it were one");
  check_all(scratch / "notes.txt", 2, "not a heapreel recording");

  change_byte(reel + "/header", 9, 1);
  check_all(reel, 2, "format version 258, newer");
  change_byte(reel + "/header", 9, 1);
  change_byte(reel + "/index", 200, 1);
  check_all(reel, 1, "index: entry 1: checksum mismatch");
  change_byte(reel + "/index", 200, 1);
  fs::resize_file(reel + "/data.0", 1000);
  check_all(reel, 1, "cut short inside epoch 0");
  fs::remove(reel + "/data.0");
  check_all(reel, 1, "data.0: the file is missing");
}

}  // namespace
}  // namespace heapreel::test
