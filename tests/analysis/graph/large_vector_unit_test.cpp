#include "analysis/state/large_vector.h"

#include <algorithm>
#include <array>

#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("large arrays keep their own content as pages pass between them") {
  const auto count_for = [](uint32_t round) { return size_t{1 + round * 7 % 5} * 700'001; };
  std::array<std::vector<uint32_t>, 3> arrays;
  {
    const analysis::SparePages spare_pages;
    for (uint32_t round = 0; round < 12; ++round) {
      analysis::release_large(arrays[round % 3]);
      arrays[round % 3] = analysis::large_vector(count_for(round), round);
    }
  }
  for (uint32_t round = 9; round < 12; ++round)
    CHECK(static_cast<size_t>(std::ranges::count(arrays[round % 3], round)) == count_for(round));
}

}  // namespace
}  // namespace heapreel::test
