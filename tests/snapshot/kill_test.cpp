// What a recording holds after SIGKILL. HEAPREEL_TEST_KILLS sets how many kills are tried.

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "format/files.h"
#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;
using Random = std::mt19937;

// The JVM's saving child, or 0. This is the one process that it starts.
int child_of(int jvm) {
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const int pid = std::atoi(entry.path().filename().c_str());
    std::string status;
    if (pid == 0 || !std::getline(std::ifstream(entry.path() / "stat"), status)) continue;
    const std::string after_name = status.substr(status.rfind(')') + 2);
    if (after_name[0] != 'Z' && std::stoi(after_name.substr(2)) == jvm) return pid;
  }
  return 0;
}

// Chooses a moment, and waits for nothing.
void pause_up_to(Random& random, unsigned milliseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(random() % (milliseconds * 1000)));
}

// The Ticker under the recorder, and what it has printed.
class Ticker {
 public:
  Ticker(const Jvm& jvm, bool ring, unsigned seed, const Words& environment = {})
      : ring_(ring),
        process_(
            Words{"env"} + environment +
                jvm.record(reel_,
                           Words{"--self-check", "--interval", "10ms"} + (ring ? Words{"--max-size", "2M"} : Words{}),
                           {"-Xmx16m", "-Xmn2m", "-Xint", "Ticker", std::to_string(seed)}),
            scratch_.path()) {
    // A child that outlives its JVM comes to this process, which can then wait for it.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }
  ~Ticker() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

  int pid() const { return process_.pid(); }
  // In its working directory.
  std::string file(const std::string& name) const { return scratch_ / name; }

  void await_marks(unsigned count) {
    for (; count > 0; --count) lines_.push_back(process_.read_line());
  }

  void list_epochs() { listed_ = ask({"epochs", reel_}); }

  // Takes the last of the output. The JVM has been killed, or will be.
  void await_death() {
    const Outcome outcome = process_.finish();
    INFO(outcome.err);
    REQUIRE(outcome.status == 128 + SIGKILL);
    // The recorder may say that a mark died with its child, and nothing else.
    const bool one_line = std::count(outcome.err.begin(), outcome.err.end(), '\n') == 1;
    CHECK((outcome.err.empty() || (one_line && outcome.err.ends_with("' was lost\n"))));
    while (waitpid(-1, nullptr, __WALL) > 0) {
    }
    std::istringstream rest(outcome.out);
    for (std::string line; std::getline(rest, line);) lines_.push_back(line);
  }

  // `lost` is how many of the last marks may have died with a child. Returns the epochs.
  Json check_recording(size_t lost) const {
    const Json verdict = ask({"verify", reel_});
    Json epochs = ask({"epochs", reel_});
    CHECK(verdict["complete"] == false);
    CHECK(verdict["epochs"] == epochs.size());
    CHECK((epochs.empty() || verdict["pages_checked"] > 0));
    CHECK((ring_ || epochs.empty() || epochs[0]["epoch"] == 0));
    check_listed(epochs);

    // A mark waits until the state before it is saved, so when line N is printed, mark N - 2 is safe.
    const std::vector<size_t> marks = marks_in(epochs);
    if (lines_.size() > 2 + lost) {
      REQUIRE(!epochs.empty());
      // On a slow machine the ring can fill with cuts on the clock.
      REQUIRE((ring_ || !marks.empty()));
      CHECK((marks.empty() || marks.back() + 3 + lost >= lines_.size()));
    }
    if (marks.empty()) return epochs;
    for (const size_t mark : {marks.front(), marks.back()}) {
      const std::string name = std::to_string(mark);
      CHECK(name + " " + value_at(reel_ + "@mark:" + name, "Ticker.counter").dump() == lines_.at(mark));
    }
    return epochs;
  }

 private:
  static std::vector<size_t> marks_in(const Json& epochs) {
    std::vector<size_t> marks;
    for (const Json& epoch : epochs) {
      for (const Json& name : epoch.at("marks")) marks.push_back(std::stoul(name.get<std::string>()));
    }
    return marks;
  }

  void check_listed(const Json& epochs) const {
    for (Json earlier : listed_) {
      REQUIRE(!epochs.empty());
      if (earlier["epoch"] < epochs[0]["epoch"]) continue;
      const Json later = item_with(epochs, "epoch", earlier["epoch"]);
      // That counts from the first state that is kept.
      if (epochs[0]["epoch"] != listed_[0]["epoch"]) earlier["seen_collections"] = later.at("seen_collections");
      CHECK(later == earlier);
    }
  }

  Scratch scratch_;
  std::string reel_ = scratch_ / "run.reel";
  bool ring_;
  Process process_;
  Words lines_;
  Json listed_;
};

enum class Victim { kJvm, kChild, kBoth, kStartingJvm };

TEST_CASE("after a kill at any moment, every finished epoch reads", "[slow]") {
  const char* wanted = getenv("HEAPREEL_TEST_KILLS");
  const int kills = wanted != nullptr ? std::stoi(wanted) : 24;
  const std::vector<Jvm> jvms = all_jvms();
  int rings_that_dropped = 0;
  for (int seed = 0; seed < kills; ++seed) {
    Random random(seed);
    const Jvm& jvm = jvms[random() % jvms.size()];
    const bool ring = seed % 2 == 1;
    const auto victim = seed % 12 >= 10 ? Victim::kStartingJvm : static_cast<Victim>(seed / 2 % 3);
    CAPTURE(seed, jvm, ring, victim);
    Ticker ticker(jvm, ring, seed);
    if (victim == Victim::kStartingJvm) {
      while (!fs::exists(ticker.file("run.reel/index")) && waitpid(ticker.pid(), nullptr, WNOHANG) == 0)
        pause_up_to(random, 1);
    } else {
      ticker.await_marks(1 + random() % 20);
      ticker.list_epochs();
    }

    pause_up_to(random, 30);
    if (victim == Victim::kChild || victim == Victim::kBoth) {
      int child = 0;
      while ((child = child_of(ticker.pid())) == 0) ticker.await_marks(1);
      pause_up_to(random, 2);
      kill(child, SIGKILL);
    }
    // The recorder goes on without that child's state.
    if (victim == Victim::kChild) ticker.await_marks(4);
    kill(ticker.pid(), SIGKILL);
    ticker.await_death();
    const Json epochs = ticker.check_recording(victim == Victim::kChild || victim == Victim::kBoth ? 1 : 0);
    if (!epochs.empty() && epochs[0]["epoch"] > 0) ++rings_that_dropped;
  }
  CHECK((kills < 24 || rings_that_dropped > 0));
}

TEST_CASE("a kill in the middle of dropping epochs loses nothing") {
  // A drop has four moments: before and after the index is replaced, and before and after its oldest file is removed.
  const int moment = GENERATE(range(0, 4));
  const bool jvm_too = GENERATE(true, false);
  CAPTURE(moment, jvm_too);
  // In the second drop, so that the recording does not start at epoch 0.
  Ticker ticker(default_jvm(), true, moment,
                {"LD_PRELOAD=" HEAPREEL_BUILD_DIR "/tests/libtest_drop_killer.so",
                 "KILL_AT=" + std::to_string(5 + moment), jvm_too ? "KILL_JVM=1" : "KILL_CHILD=1"});
  if (!jvm_too) {
    while (!fs::exists(ticker.file("killed"))) ticker.await_marks(1);
    ticker.await_marks(8);
    kill(ticker.pid(), SIGKILL);
  }
  ticker.await_death();
  const Json epochs = ticker.check_recording(0);
  REQUIRE(!epochs.empty());

  const std::string index = read_file(ticker.file("index-before"));
  std::vector<format::IndexEntry> before(index.size() / sizeof(format::IndexEntry));
  index.copy(reinterpret_cast<char*>(before.data()), before.size() * sizeof(format::IndexEntry));
  const uint32_t oldest = before.at(0).segment;
  if (jvm_too) {
    if (moment > 0) std::erase_if(before, [&](const auto& entry) { return entry.segment == oldest; });
    CHECK(epochs.front()["epoch"] == before.at(0).epoch);
    CHECK(epochs.back()["epoch"] == before.back().epoch);
  } else {
    // The next child finished the drop, and the recording went on.
    CHECK(epochs.back()["epoch"] > before.back().epoch);
    CHECK_FALSE(fs::exists(ticker.file("run.reel/" + format::data_file_name(oldest))));
  }
}

}  // namespace
}  // namespace heapreel::test
