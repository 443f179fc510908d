#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("verify --heap finds a broken header or reference, and refs finds who holds a bad pointer") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const std::string kind = GENERATE("header", "reference");
  CAPTURE(jvm, kind);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  run_expecting(
      0, jvm.record(reel, {"--interval", "0", "--exact"}, {"-Xmx128m", "-XX:HeapBaseMinAddress=8g", "Vandal", kind}));
  const Json damage = ask({"verify", reel, "--heap"}, 1).at("heap_damage");
  CAPTURE(damage);
  const Json victim = ask({"get", reel + "@mark:sound", "Vandal.victim"});
  CHECK(damage.at("kind") == kind);
  CHECK(damage.at("epoch") == epochs_of_marks(reel).at("broken"));
  CHECK(damage.at("previous").at("address") == ask({"get", reel + "@mark:sound", "Vandal.buffer"}).at("address"));
  const Json store = damage.at("stores").at(0);
  CHECK(item_with(store.at("frames"), "class", "Vandal").at("line") == line_labelled("Vandal.java", "poke"));
  CHECK(store.at("field") == (kind == "header" ? "(header)" : "held"));

  const Json bad = ask({"get", reel + "@mark:broken", kind == "header" ? "Vandal.victim" : "Vandal.victim.held"});
  CHECK(bad.at("broken") == true);
  const Json holder = item_with(ask({"refs", reel + "@mark:broken", bad.at("address")}), "holds", bad["address"]);
  CHECK(holder.at("field") == (kind == "header" ? "victim" : "held"));
  CHECK(damage.at("address") == (kind == "header" ? victim.at("address") : holder.at("slot")));
}

}  // namespace
}  // namespace heapreel::test
