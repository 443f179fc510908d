#include "protocol/recorder_options.h"

#include <random>

#include "base/error.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

using protocol::RecorderOptions;

TEST_CASE("options survive the trip through the environment") {
  std::mt19937_64 random(6);
  for (int round = 0; round < 500; ++round) {
    RecorderOptions options{.output = "x",
                            .interval = std::chrono::microseconds(random() % 2 * (1000 + random() % 10'000'000)),
                            .force = random() % 2 == 0,
                            .exact = random() % 2 == 0,
                            .self_check = random() % 2 == 0,
                            .at_gc = random() % 2 == 0};
    for (int count = 0; count < 8; ++count) options.output += "a,=\\% "[random() % 6];
    CAPTURE(options.to_string());
    REQUIRE(RecorderOptions::parse(options.to_string()) == options);
  }
  CHECK(RecorderOptions::parse("self_check=1,interval=1.5m,exact=false,") ==
        RecorderOptions{.interval = std::chrono::seconds(90), .self_check = true});
  CHECK(RecorderOptions{.output = "a%p-%%p%.reel/"}.output_for(42) == "a42-%p%.reel");
  for (const char* bad :
       {"interval", "interval=1", "interval=nans", "interval=0.1ms", "interval=25h", "exact=maybe", "x"}) {
    CHECK_THROWS_AS(RecorderOptions::parse(bad), Error);
  }
}

}  // namespace
}  // namespace heapreel::test
