// `heapreel dap` under a real client. editors/vscode/test has what that checks.

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

const Words kTracedTotals = {"--trace", "Warehouse.Order.total"};
const Words kWatchedTotal = {"--watch", "Warehouse.ORDERS[3].total"};

void debug_warehouse(const Jvm& jvm, const Words& options, const Words& scenarios) {
  const Scratch scratch;
  const Words record =
      jvm.record(scratch / "run.reel", Words{"--interval", "0"} + options, {"-Xmx64m", "-Xmn8m", "Warehouse"});
  write_file(scratch / "printout", run_expecting(1, record).out);
  const std::string build = HEAPREEL_BUILD_DIR;
  for (const std::string& scenario : scenarios) {
    const Outcome outcome =
        run({"node", build + "/editors/vscode/client-test.cjs", scenario, build + "/bin/heapreel", scratch / "run.reel",
             scratch / "printout", std::string(HEAPREEL_SOURCE_DIR) + "/tests/programs"});
    INFO(scenario << " on " << jvm << ": " << outcome.out << outcome.err);
    CHECK(outcome.status == 0);
  }
}

TEST_CASE("the debugger goes from an uncaught exception to its cause in five requests", "[slow]") {
  for (const Jvm& jvm : all_jvms()) {
    if (jvm.major != 8 && jvm.major != 17 && jvm.major != 25) continue;
    debug_warehouse(jvm, kTracedTotals, {"cause"});
    debug_warehouse(jvm, kWatchedTotal, {"cause"});
  }
}

TEST_CASE("the debugger's steps and breakpoints meet each traced store, either way") {
  debug_warehouse(default_jvm(), kTracedTotals, {"tracedWalk", "cause"});
}

TEST_CASE("the debugger's steps and breakpoints meet each watched store, either way") {
  debug_warehouse(default_jvm(), kWatchedTotal, {"watchedWalk"});
}

TEST_CASE("the debugger stops at the state for a change whose writer is unknown") {
  debug_warehouse(default_jvm(), {"--trace", "Warehouse.stock", "--trace", "Warehouse.label"}, {"unknownWriter"});
}

TEST_CASE("the debugger shows locals and collections by the page, and refuses what it cannot do") {
  debug_warehouse(default_jvm(), {}, {"inspect"});
}

}  // namespace
}  // namespace heapreel::test
