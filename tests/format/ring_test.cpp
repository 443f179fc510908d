#include <filesystem>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

uint64_t size_on_disk(const std::string& recording) {
  uint64_t size = 0;
  std::error_code gone;
  for (const fs::directory_entry& file : fs::directory_iterator(recording)) {
    if (const uint64_t each = file.file_size(gone); !gone) size += each;
  }
  return size;
}

// Each round stores 64 KiB that do not compress, and returns them as the program printed them.
std::string fill_and_mark(Process& puppet, int round) {
  std::string hex = puppet.converse("fill " + std::to_string(round));
  puppet.converse("mark round" + std::to_string(round));
  return hex;
}

TEST_CASE("a ring stays under its size, reads while it turns, and every kept epoch is whole") {
  constexpr uint64_t kLimit = 12 << 20;
  constexpr int kRounds = 150;
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process puppet(default_jvm().record(reel, {"--self-check", "--interval", "0", "--max-size", "12M"},
                                      {"-Xmx64m", "-Xmn3m", "Puppet", "shrink"}));
  puppet.read_line();
  std::map<int, std::pair<std::string, std::string>> truth;
  for (int round = 0; round < kRounds; ++round) {
    const std::string hex = fill_and_mark(puppet, round);
    truth[round] = {puppet.converse("where"), hex};
    if (round % 10 == 5) REQUIRE(ask({"verify", reel})["ok"] == true);
    // No child is writing once this has returned.
    if (round % 10 == 0) run_expecting(0, heapreel({"mark", std::to_string(puppet.pid()), "still"}));
    if (round % 10 == 0) REQUIRE(size_on_disk(reel) <= kLimit);
  }
  CHECK(puppet.finish().err.empty());
  CHECK(size_on_disk(reel) <= kLimit);
  CHECK(size_on_disk(reel) > kLimit / 4);
  CHECK(ask({"verify", reel, "--heap"})["ok"] == true);

  const Json marks = epochs_of_marks(reel);
  REQUIRE(marks.contains("round" + std::to_string(kRounds - 1)));
  for (const auto& [round, printed] : truth) {
    const std::string mark = "round" + std::to_string(round);
    if (!marks.contains(mark)) continue;
    const std::string time = "@mark:" + mark;
    const bool same = ask({"read", reel + time, printed.first, "65536"})["hex"] == printed.second;
    CHECK(same);
  }

  // No answer reaches back before the oldest epoch that is left.
  const Json first = ask({"epochs", reel}).front()["epoch"];
  CHECK(first > 0);
  CHECK(ask({"info", reel})["dropped_epochs"] == first);
  CHECK(contains(refusal({"get", reel + "@0", "Puppet.BUFFER[0]"}), "its epochs are " + first.dump()));
  const Json oldest_change = ask({"history", reel, "Puppet.BUFFER[0]"}).front();
  CHECK(oldest_change["epoch"] == first);
  CHECK(oldest_change["writer"].is_null());
  CHECK(ask({"writes", reel}).front()["epoch"] >= first);
  CHECK(!ask({"why", reel, "Puppet.BUFFER"})["chain"].empty());
  CHECK(ask({"diff", reel + "@first", reel + "@last"}, 1)["pages_changed"] > 0);
}

TEST_CASE("states that outgrow a ring end the recording, and leave the program and the earlier epochs alone") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process puppet(default_jvm().record(reel, {"--interval", "0", "--max-size", "4M"}, {"-Xmx64m", "Puppet"}));
  puppet.converse("mark small");
  puppet.converse("grow 8");
  for (int round = 0; round < 12; ++round) fill_and_mark(puppet, round);
  const Outcome outcome = puppet.finish();
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "recording stopped: a state needs more than half of max-size"));
  CHECK(size_on_disk(reel) <= 4 << 20);
  CHECK(ask({"verify", reel})["ok"] == true);
  CHECK(epochs_of_marks(reel).contains("small"));
}

TEST_CASE("pages and classes that are many epochs old are found through the directories") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process puppet(default_jvm().record(reel, {"--self-check", "--interval", "0"}, {"-Xmx64m", "Puppet", "shrink"}));
  puppet.read_line();
  const std::string where = puppet.converse("where");
  const std::string hex = fill_and_mark(puppet, 1);
  for (int round = 0; round < 70; ++round) puppet.converse("mark idle");
  REQUIRE(puppet.finish().status == 0);

  CHECK(ask({"verify", reel})["ok"] == true);
  for (const char* epoch : {"@31", "@32", "@33", "@64", "@last"}) {
    const bool same = ask({"read", reel + epoch, where, "65536"})["hex"] == hex;
    CHECK(same);
    CHECK(value_at(reel + epoch, "Puppet.BUFFER[0]") == static_cast<int8_t>(std::stoi(hex.substr(0, 2), nullptr, 16)));
  }
}

}  // namespace
}  // namespace heapreel::test
