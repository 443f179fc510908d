// Every state of a real JVM's heap can be rebuilt, and the program does not notice.

#include <fmt/format.h>

#include <csignal>

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

uint64_t sum_of(const Json& epochs, const char* key) {
  uint64_t sum = 0;
  for (const Json& epoch : epochs) sum += epoch[key].get<uint64_t>();
  return sum;
}

void check_churn(const Jvm& jvm, const Words& flags) {
  CAPTURE(jvm, flags);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Words program = flags + Words{"-Xms8m", "-Xmx160m", "Churn", "15"};
  const Outcome plain = run_expecting(0, jvm.java(program));
  const Outcome recorded = run_expecting(0, jvm.record(reel, {"--self-check", "--interval", "50ms"}, program));
  CHECK(recorded.out == plain.out);
  CHECK(recorded.err == plain.err);

  const Json epochs = ask({"epochs", reel});
  const Json verdict = ask({"verify", reel});
  CHECK(verdict["ok"] == true);
  CHECK(verdict["pages_checked"] == sum_of(epochs, "used_pages"));
  CHECK(epochs.size() > 2);
  CHECK(epochs.front()["cause"] == "start");
  CHECK(epochs.back()["cause"] == "exit");
  CHECK(epochs.back()["collections"] > 4);
  CHECK(sum_of(epochs, "first_touches") > 0);
  CHECK(sum_of(epochs, "collector_faults") > 0);

  const Json info = ask({"info", reel});
  CHECK(info["collector"] == jvm.collector);
  CHECK(info["jdk"].get<std::string>().starts_with(jvm.major == 8 ? "1.8" : std::to_string(jvm.major)));
  CHECK(info["compressed_oops"] == (flags != Words{"-XX:-UseCompressedOops"}));
}

TEST_CASE("a threaded program prints the same, and every state equals its self-check") {
  check_churn(GENERATE(from_range(all_jvms())), {});
}

TEST_CASE("every state equals its self-check without compressed references") {
  check_churn(GENERATE(from_range(all_jvms())), {"-XX:-UseCompressedOops"});
}

TEST_CASE("every state equals its self-check with transparent huge pages and JNI checks") {
  check_churn(default_jvm(), {"-XX:+UseTransparentHugePages", "-XX:+AlwaysPreTouch", "-Xcheck:jni", "-Xlog:disable"});
}

TEST_CASE("read gives the bytes that the program held at each mark, while the heap shrinks and grows") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process puppet(jvm.record(reel, {"--self-check", "--interval", "20ms"}, {"-Xms8m", "-Xmx256m", "Puppet"}));
  struct View {
    std::string address, hex;
    uint64_t used;
  };
  std::vector<View> views;
  for (const char* change : {"grow 60", "shrink", "grow 60", "overflow"}) {
    puppet.converse(change);
    const std::string hex = puppet.converse("fill " + std::to_string(views.size()));
    const std::string mark = "mark " + std::to_string(views.size());
    std::string address;
    // A collection may come between the question and the mark.
    while (address != puppet.converse("where")) {
      address = puppet.converse("where");
      puppet.converse(mark);
    }
    views.push_back({address, hex, std::stoull(puppet.converse("used"))});
  }
  REQUIRE(puppet.finish().status == 0);

  CHECK(ask({"verify", reel})["ok"] == true);
  std::map<std::string, uint64_t> used_pages;
  for (const Json& epoch : ask({"epochs", reel})) {
    if (!epoch["marks"].empty()) used_pages[epoch["marks"][0]] = epoch["used_pages"];
  }
  for (size_t index = 0; index < views.size(); ++index) {
    const std::string mark = std::to_string(index);
    const bool same =
        ask({"read", fmt::format("{}@mark:{}", reel, mark), views[index].address, "65536"})["hex"] == views[index].hex;
    CHECK(same);
    // The VM counts whole allocation buffers as used.
    CHECK(used_pages[mark] * 4096.0 == Approx(views[index].used).margin(4 << 20));
  }
  CHECK(contains(run_expecting(2, heapreel({"read", reel, "0x1000", "8"})).err, "0x1000 are missing"));
}

TEST_CASE("the last state is cut however the JVM exits, and the status is the program's own") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const auto [ending, status] = GENERATE(table<std::string, int>({{"return", 0}, {"exit 7", 7}, {"SIGTERM", 143}}));
  CAPTURE(jvm, ending);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process puppet(jvm.record(reel, {"--interval", "0"}, {"-Xmx64m", "Puppet"}));
  const std::string hex = puppet.converse("fill 1");
  puppet.converse("shrink");
  const std::string address = puppet.converse("where");
  CHECK(ask({"info", reel})["pid"] == puppet.pid());
  CHECK(ask({"info", reel})["live"] == true);
  if (ending == "exit 7") puppet.write_line(ending);
  if (ending == "SIGTERM") kill(puppet.pid(), SIGTERM);
  if (ending != "return") CHECK_THROWS(puppet.read_line());
  CHECK(puppet.finish().status == status);

  const Json info = ask({"info", reel});
  CHECK(info["complete"] == true);
  CHECK(info["epochs"] == 2);
  CHECK(ask({"read", reel + "@last", address, "64"})["hex"] == hex.substr(0, 128));
}

TEST_CASE("with --at-gc every collection has a state on each side") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  run_expecting(
      0, jvm.record(reel, {"--at-gc", "--self-check", "--interval", "0"}, {"-Xmx128m", "-Xmn16m", "Churn", "2"}));
  CHECK(ask({"verify", reel})["ok"] == true);
  const Json epochs = ask({"epochs", reel});
  const size_t collections = epochs.back()["collections"];
  REQUIRE(collections > 0);
  REQUIRE(epochs.size() == 2 * collections + 2);
  for (size_t number = 1; number <= collections; ++number) {
    CHECK(epochs[2 * number - 1]["cause"] == "before-gc");
    CHECK(epochs[2 * number]["cause"] == "after-gc");
    CHECK(epochs[2 * number]["collections"] == number);
  }
}

}  // namespace
}  // namespace heapreel::test
