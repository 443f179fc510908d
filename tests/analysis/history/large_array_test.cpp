#include <fmt/format.h>

#include <sstream>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

Words changed_elements(const Json& history) {
  Words changes;
  for (const Json& entry : history) {
    if (entry.at("event") == "changed")
      changes.push_back(entry.at("epoch").dump() + entry.at("field").get<std::string>());
  }
  return changes;
}

TEST_CASE("the history of a large array or a range has just the elements that changed, across collections") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "reel";
  const Outcome outcome =
      run_expecting(0, jvm.record(reel, {"--interval", "0"}, {"-Xmx96m", "-Xmn16m", "LargeArrays"}));
  const Json epochs = epochs_of_marks(reel);
  constexpr int kRangeEnd = 3'999;

  for (const std::string array : {"NUMBERS", "OBJECTS"}) {
    CAPTURE(array);
    Words everywhere;
    Words in_range;
    std::istringstream lines(outcome.out);
    int index = 0;
    for (std::string name, mark; lines >> name >> mark >> index;) {
      if (name != array) continue;
      everywhere.push_back(fmt::format("{}[{}]", epochs.at(mark).get<int>(), index));
      if (index <= kRangeEnd) in_range.push_back(everywhere.back());
    }
    REQUIRE(everywhere.size() == 8);
    const std::string address = ask({"get", reel, "LargeArrays." + array, "--limit", "1"}).at("address");
    CHECK(changed_elements(ask({"history", reel, address})) == everywhere);
    CHECK(changed_elements(ask({"history", reel, fmt::format("LargeArrays.{}[0..{}]", array, kRangeEnd)})) == in_range);
  }
}

TEST_CASE("the history of an array shows an element that was replaced by an object at the same address") {
  const Scratch scratch;
  const std::string reel = scratch / "reel";
  Jvm jvm = default_jvm();
  jvm.collector = "Serial";
  run_expecting(0,
                jvm.record(reel, {"--interval", "0"}, {"-Xmx64m", "-Xmn8m", "-XX:-UseTLAB", "-Xint", "SameAddress"}));
  const Json epochs = epochs_of_marks(reel);
  const auto address_at = [&](const std::string& mark, const std::string& path) {
    return ask({"get", reel + "@mark:" + mark, path, "--limit", "1"}).at("address").get<std::string>();
  };
  REQUIRE(address_at("round3", "SameAddress.SLOTS[5000]") == address_at("round4", "SameAddress.SLOTS[5000]"));
  const Words changes = changed_elements(ask({"history", reel, address_at("round4", "SameAddress.SLOTS")}));
  CHECK(std::ranges::count(changes, epochs.at("round4").dump() + "[5000]") == 1);
}

}  // namespace
}  // namespace heapreel::test
