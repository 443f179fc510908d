#include "support/answers.h"
#include "support/catch.h"
#include "support/cores.h"

namespace heapreel::test {
namespace {

TEST_CASE("diff of two runs pairs nothing by identity hash or thread id, and counts what it could not pair") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  for (const char* order : {"forwards", "backwards"}) {
    run_expecting(0, jvm.record(scratch / order, {"--interval", "0"}, {"-Xmx64m", "TwoRuns", order}));
  }
  const Words command = {"diff", scratch / "forwards", scratch / "backwards", "--statics"};
  const Json diff = ask(command, 1);
  CHECK(changes_in(diff, "TwoRuns$Left") == Words{"TwoRuns$Left.value: 1 -> 2"});
  CHECK(changes_in(diff, "TwoRuns$Right") == Words{"TwoRuns$Right.value: 11 -> 12"});
  CHECK(changes_in(diff, "TwoRuns$Plugin") == Words{"TwoRuns$Plugin.value: 21 -> 22"});
  CHECK(changes_in(diff, "TwoRuns$Account").empty());
  CHECK(changes_in(diff, "TwoRuns$Visitor").empty());
  for (const char* path : {"TwoRuns.ANN", "TwoRuns.BOB", "TwoRuns.WORKERS[0]", "TwoRuns.WORKERS[1]"}) {
    CHECK(item_with(diff.at("changes"), "path", path).is_null());
  }
  CHECK(item_with(diff.at("changes"), "path", "TwoRuns$Left.value").at("rerun") == "--watch 'TwoRuns$Left.value'");

  // The tickets' final fields differ.
  CHECK(diff.at("matching").at("same_process") == false);
  CHECK(diff.at("matching").at("unpaired_in_program") == 3);
  CHECK(contains(run_expecting(1, heapreel(command)).out, "3 of them of the program's classes"));
}

TEST_CASE("diff matches a heap that is larger than a tile") {
  const Scratch scratch;
  const std::string reel = scratch / "reel";
  run_expecting(0, default_jvm().record(reel, {"--interval", "0"}, {"-Xmx128m", "-Xmn32m", "ManyHashed"}));
  const Json diff = ask({"diff", reel + "@mark:before", reel + "@mark:after", "--class", "ManyHashed$Session"}, 1);
  CHECK(diff.at("matching").at("same_process") == true);
  CHECK(diff.at("matching").at("anchor") > 19'000);
  CHECK(diff.at("matching").at("unpaired_in_program") == 0);
  CHECK(diff.at("changes_in_program") == 20);
  for (const Json& change : diff.at("changes")) {
    CHECK(value_at(reel + "@mark:after", change.at("owner").get<std::string>() + ".id").get<int>() % 1000 == 0);
  }
  const Json sessions = item_with(diff.at("classes"), "class", "ManyHashed$Session");
  CHECK(sessions.at("born") == 0);
  CHECK(sessions.at("gone") == 1);
}

}  // namespace
}  // namespace heapreel::test
