// The retained sizes of `histogram` and `why`.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("retained sizes count what is shared or nested once, and follow class loaders") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string state = scratch / "run.reel@mark:built";
  run_expecting(0, jvm.record(scratch / "run.reel", {"--interval", "0"}, {"-Xmx64m", "Dominated"}));
  const Json rows = ask({"histogram", state, "--retained"});
  const auto figure = [&](const std::string& name, const std::string& key) {
    return item_with(rows, "class", "Dominated$" + name).at(key).get<uint64_t>();
  };
  CHECK(figure("Fork", "retained_bytes") ==
        figure("Fork", "bytes") + figure("Arm", "bytes") + figure("Shared", "bytes"));
  CHECK(figure("Arm", "retained_bytes") == figure("Arm", "bytes"));
  CHECK(figure("Chain", "retained_bytes") == figure("Chain", "bytes"));
  CHECK(figure("Host", "retained_bytes") > 800'000);

  const Json shared = ask({"why", state, "Dominated.fork.left.held"});
  CHECK(shared["dominator"]["address"] == ask({"get", state, "Dominated.fork"})["address"]);
  CHECK(shared["retained_objects"] == 1);
  CHECK(ask({"why", state, "Dominated.fork"})["retained_objects"] == 4);
  CHECK(ask({"why", state, "Dominated.host"})["retained_bytes"] == figure("Host", "retained_bytes"));
  const Json second = ask({"why", state, "Dominated.chain.next"});
  CHECK(second["retained_objects"] == 199'999);
  CHECK(second["dominator"]["address"] == ask({"get", state, "Dominated.chain"})["address"]);
  CHECK(ask({"why", state, "Dominated"})["dominator"].is_null());
}

}  // namespace
}  // namespace heapreel::test
