// Where a leak's objects were made, and what they have in common.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("leaks ranks two allocation sites at 9 to 1, and says what their objects share", "[slow]") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Outcome outcome =
      run_expecting(0, jvm.record(reel, {"--interval", "0", "--allocations"}, {"-Xmx160m", "-Xmn16m", "Backlog"}));
  CHECK(outcome.err ==
        (jvm.major == 8 ? "heapreel: sampling allocations needs JDK 11 or later; recording goes on without\n" : ""));
  CHECK(ask({"info", reel}).at("allocations") == (jvm.major > 8));
  const Json leaks = ask({"leaks", reel});
  const Json retries = item_with(leaks, "path", "Backlog.RETRIES");
  const Json& sites = retries.at("allocated_at");
  CAPTURE(leaks);
  if (jvm.major == 8) {
    CHECK(sites.empty());
  } else {
    CHECK(sites.at(0).at("frames")[0].at("line") == line_labelled("Backlog.java", "busy desk"));
    const auto quiet = std::ranges::find_if(sites, [](const Json& site) {
      return site.at("frames")[0].at("line") == line_labelled("Backlog.java", "quiet desk");
    });
    REQUIRE(quiet != sites.end());
    // Each bound is many standard deviations away.
    const double busy_bytes = sites[0].at("bytes");
    CHECK(busy_bytes > 3 * quiet->at("bytes").get<double>());
    CHECK(busy_bytes == Approx(21'600 * 2016).epsilon(0.5));
  }

  CHECK(retries.at("in_common").size() == 2);
  CHECK(item_with(retries.at("in_common"), "field", "state").at("value") == "FAILED");
  CHECK(item_with(retries.at("in_common"), "field", "depot.region").at("value") == "south");
  CHECK(item_with(leaks, "path", "Backlog.OPEN").at("changed_keys").at(0).at("fields") == Json{"state"});
  CHECK(item_with(leaks, "path", "Backlog.ARCHIVE").at("changed_keys").empty());
}

TEST_CASE("where another agent holds the allocation sampler, the recorder says so and goes on") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Words program = {"-agentpath:" HEAPREEL_BUILD_DIR "/tests/libtest_rival_sampler.so", "-Xmx32m", "Mishap"};
  CHECK(contains(run_expecting(0, default_jvm().record(reel, {"--allocations"}, program)).err, "another agent holds"));
  CHECK(ask({"verify", reel}).at("complete") == true);
}

}  // namespace
}  // namespace heapreel::test
