// What --overhead gives up, and what it never does. How well it keeps to its share is for bench/run.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("a budget lengthens epochs and logs fewer first touches, and says so") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Outcome outcome = run_expecting(
      0, default_jvm().record(reel, {"--interval", "20ms", "--overhead", "10%"}, {"Toiler", "array", "3000", "0"}));
  CHECK(value_at(reel, "Toiler.ONE.total") == std::stoull(outcome.out));

  const Json epochs = ask({"epochs", reel});
  uint64_t put_off = 0;
  uint64_t unlogged = 0;
  for (const Json& epoch : epochs) {
    put_off += epoch.at("put_off_ms") > 0 ? 1 : 0;
    unlogged += epoch.at("unlogged_pages").get<uint64_t>();
  }
  // Each takes over 10 ms, so 10% of the program's time cannot pay for this many.
  CHECK(epochs.size() < 40);
  CHECK(put_off > 0);
  CHECK(unlogged > 0);
  const Json info = ask({"info", reel});
  CHECK(info["overhead"] == 0.1);
  CHECK(info["put_off_epochs"] == put_off);
  CHECK(info["unlogged_pages"] == unlogged);
  CHECK(contains(run_expecting(0, heapreel({"info", reel})).out, "--overhead 10%"));
  CHECK(contains(run_expecting(0, heapreel({"epochs", reel})).out, "put off"));
}

TEST_CASE("a budget gives up no mark, exit or traced store, and says once that they pass it") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Outcome outcome = run_expecting(
      0, default_jvm().record(reel, {"--overhead", "1%", "--trace", "Toiler.total"}, {"Toiler", "array", "0", "30"}));
  CHECK(contains(outcome.err, "--overhead cannot be kept"));
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  CHECK(epochs_of_marks(reel).size() == 30);
  CHECK(ask({"info", reel})["complete"] == true);
  CHECK(ask({"writes", reel, "--traced"}).size() == 30);
}

TEST_CASE("a share outside 1% to 100% is refused") {
  for (const char* share : {"0%", "0.5%", "100.1%", "-5%", "5", "0.05", "%", "", "five%", "nan%", "5%%", "2,5%"}) {
    CAPTURE(share);
    CHECK(contains(refusal({"record", "--overhead", share, "--", "true"}), "bad overhead"));
  }
  for (const char* share : {"1%", "2.5%", "5 %", "100%"})
    run_expecting(0, heapreel({"record", "--overhead", share, "--", "true"}));
}

TEST_CASE("a watch on a busy page goes on trapping, and names once a trace that sees the same stores") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Words program = {"Toiler", "field", "0", "3"};
  const std::string notice = run_expecting(0, default_jvm().record(reel, {"--watch", "Toiler.ONE.total"}, program)).err;
  CHECK(contains(notice, "; --trace Toiler.total is cheap"));
  CHECK(std::ranges::count(notice, '\n') == 1);
  CHECK(ask({"info", reel})["watches"][0]["stores"] == 3);

  CHECK(run_expecting(0, default_jvm().record(reel, {"--force", "--trace", "Toiler.total"}, program)).err.empty());
  CHECK(ask({"writes", reel, "--traced"}).size() == 3);
}

}  // namespace
}  // namespace heapreel::test
