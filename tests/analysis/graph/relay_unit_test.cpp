#include "analysis/state/relay.h"

#include <future>
#include <numeric>

#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("a relay's jobs take their turns in order") {
  std::vector<size_t> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  std::array<std::vector<size_t>, 2> turns;
  analysis::Relay relay(turns.size());
  relay.run(expected.size(), 3, [&](size_t job, size_t) {
    for (size_t stage = 0; stage < turns.size(); ++stage)
      relay.in_turn(stage, job, [&] { turns[stage].push_back(job); });
  });
  CHECK(turns[0] == expected);
  CHECK(turns[1] == expected);
}

TEST_CASE("a relay fails as its first failing job does, even if a later one is quicker") {
  analysis::Relay relay(1);
  std::promise<void> later_has_ended;
  bool had_turn = false;
  const auto job = [&](size_t number, size_t) {
    if (number == 0) {
      later_has_ended.get_future().wait();
      throw std::domain_error("first");
    }
    if (number == 1) return relay.in_turn(0, number, [&] { had_turn = true; });
    later_has_ended.set_value();
    throw std::range_error("later");
  };
  CHECK_THROWS_AS(relay.run(3, 3, job), std::domain_error);
  CHECK_FALSE(had_turn);
}

}  // namespace
}  // namespace heapreel::test
