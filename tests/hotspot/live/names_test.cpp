#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("a watch follows names with characters above U+FFFF") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const std::string path = "Astral.𝒳.𝒴.𝒵";
  run_expecting(0, jvm.record(reel, {"--interval", "0", "--watch", path}, {"-Xmx64m", "Astral"}));
  const Json history = ask({"history", reel, path});
  CAPTURE(history);
  for (const int value : {41, 42}) {
    const Json entry = item_with(history, "value", value);
    REQUIRE(entry["certainty"] == "exact");
    CHECK(entry["writer"]["frames"][0]["line"] == line_labelled("Astral.java", "store"));
  }
}

}  // namespace
}  // namespace heapreel::test
