// Objects are followed exactly through collections that are not full.

#include <fmt/format.h>

#include <sstream>

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

TEST_CASE("old objects keep their identity through G1's mixed collections") {
  Jvm jvm = GENERATE(from_range(each_jdk()));
  jvm.collector = "G1";
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const std::string log = scratch / "gc.log";
  const Words logging =
      jvm.major == 8 ? Words{"-Xloggc:" + log} : Words{"-Xlog:gc:file=" + log, "-XX:-G1UseAdaptiveIHOP"};
  std::istringstream printed(
      run_expecting(0,
                    jvm.record(reel, {"--interval", "0"},
                               logging + Words{"-Xms96m", "-Xmx96m", "-Xmn12m", "-XX:InitiatingHeapOccupancyPercent=0",
                                               "-XX:G1HeapWastePercent=0", "-XX:MaxTenuringThreshold=1", "Survivors"}))
          .out);
  // Whether the concurrent cycle ends in time for a mixed collection is up to the scheduler.
  if (!contains(read_file(log), "ixed)")) WARN("this run had no mixed collection");

  int round = 0;
  for (int replaced = 0; printed >> replaced; ++round) {
    CAPTURE(round);
    const Json diff = ask({"diff", fmt::format("{}@mark:{}", reel, round), fmt::format("{}@mark:{}", reel, round + 1),
                           "--class", "Survivors$Item"},
                          1);
    CAPTURE(diff["matching"]);
    CHECK(diff["changes"].empty());
    CHECK(diff["classes"].at(0)["born"] == replaced);
    CHECK(diff["classes"].at(0)["gone"] == replaced);
    CHECK(diff["matching"]["shape"] == 0);
  }
  CHECK(round == 8);
}

TEST_CASE("a new object keeps its writer through a young collection") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  run_expecting(0, jvm.record(reel, {"--interval", "0", "--exact"}, {"-Xmx64m", "-Xmn16m", "NewbornLink"}));
  const Json change = ask({"history", reel, "NewbornLink.SLOTS[2048]"}).back();
  CAPTURE(change);
  REQUIRE(change["certainty"] == "first-touch");
  CHECK(change["writer"]["frames"][0]["line"] == line_labelled("NewbornLink.java", "link"));
}

TEST_CASE("a collection that the VM does not announce is in the recording") {
  Jvm jvm = GENERATE(from_range(each_jdk()));
  jvm.collector = jvm.major == 17 ? "Parallel" : "Serial";
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process program(jvm.record(reel, {"--interval", "0"}, {"-Xmx64m", "Puppet"}));
  const std::string address_before = program.converse("where");
  program.converse("mark before");
  run_expecting(0, {jvm.tool("jcmd"), std::to_string(program.pid()), "GC.class_histogram"});
  program.converse("mark after");
  REQUIRE(program.converse("where") != address_before);
  program.finish();

  const Json epochs = ask({"epochs", reel});
  CHECK(epochs.at(2).at("collections") > epochs.at(1).at("collections"));
  // The array only moved.
  CHECK(ask({"history", reel, "Puppet.BUFFER"}).size() == 1);
}

}  // namespace
}  // namespace heapreel::test
