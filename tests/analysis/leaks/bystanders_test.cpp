// Leaks that stand next to something innocent, which must not get the blame.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

struct BystanderRun {
  static constexpr int kRounds = 8;
  static constexpr int kAdded = kRounds * 100;

  BystanderRun(const Jvm& jvm, const std::string& kind) {
    run_expecting(0, jvm.record(reel, {"--interval", "0"},
                                jvm.own_page_flags() + Words{"-Xmx128m", "-Xmn64m", "Bystanders", kind}));
    suspects = ask({"leaks", reel});
  }

  static int line(const std::string& label) { return line_labelled("Bystanders.java", label); }

  Scratch scratch;
  std::string reel = scratch / "run.reel";
  Json suspects;
};

TEST_CASE("leaks blames the root logger's handlers, and not a library's logger that leads there") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const BystanderRun run(jvm, "redeploy");
  CAPTURE(jvm, run.suspects);
  const Json& leak = run.suspects.at(0);
  const std::string path = leak.at("path");
  CHECK(path.starts_with("java.util.logging."));
  CHECK(path.ends_with(".handlers"));
  CHECK(leak["elements"].at(0)["class"] == "Bystanders$Application");
  CHECK(leak["class_loaders"] == BystanderRun::kRounds);
  CHECK(contains(run_expecting(0, heapreel({"leaks", run.reel})).out, "+8  Bystanders$Application"));
}

TEST_CASE("leaks leaves out a weak map that a collection would empty") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const BystanderRun run(jvm, "weak-maps");
  CAPTURE(jvm, run.suspects);
  REQUIRE(value_at(run.reel + "@8", "Bystanders$WeakMaps.HEALTHY.size") == 10 * BystanderRun::kAdded);
  REQUIRE(run.suspects.size() == 1);
  CHECK(run.suspects[0]["path"] == "Bystanders$WeakMaps.PINNED");
  CHECK(item_with(run.suspects[0]["classes"], "class", "byte[]")["count"] == BystanderRun::kAdded);
}

TEST_CASE("leaks and why count the objects that wait for their finalizer") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const BystanderRun run(jvm, "finalizers");
  CAPTURE(jvm, run.suspects);
  const Json& leak = run.suspects.at(0);
  CHECK(leak["path"] == "java.lang.ref.Finalizer.queue");
  CHECK(leak["growth_bytes"] > BystanderRun::kAdded * 3900);
  CHECK(leak["elements"].at(0)["class"] == "Bystanders$Row");
  const Json rows = ask({"objects", run.reel + "@8", "Bystanders$Row"});
  REQUIRE(rows.size() == BystanderRun::kAdded);
  CHECK_FALSE(ask({"why", run.reel + "@8", rows[rows.size() / 2]["address"]}).at("chain").empty());
}

TEST_CASE("leaks names the line that schedules, and not those that cancel or run tasks") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const BystanderRun run(jvm, "timeouts");
  CAPTURE(jvm, run.suspects);
  const Json& writers = run.suspects.at(0).at("writers");
  CHECK(writers.at(0)["site"]["line"] == BystanderRun::line("schedule"));
  for (const Json& writer : writers) {
    CHECK(writer["adds"] == true);
    for (const char* method : {"cancel", "take", "run"}) CHECK(item_with(writer["frames"], "method", method).is_null());
  }
}

TEST_CASE("leaks names the code that replaces a structure's owner with a larger one") {
  const BystanderRun run(default_jvm(), "views");
  CAPTURE(run.suspects);
  const Json& site = run.suspects.at(0).at("writers").at(0).at("site");
  CHECK(site["method"] == "refresh");
  CHECK((site["line"].is_null() || site["line"] == BystanderRun::line("refresh")));
}

TEST_CASE("growth that no structure explains is the last entry of leaks") {
  const BystanderRun run(default_jvm(), "moving");
  CAPTURE(run.suspects);
  REQUIRE_FALSE(run.suspects.empty());
  const Json& rest = run.suspects.back();
  CHECK(rest.at("unexplained") == true);
  CHECK(rest.at("growth_bytes") > BystanderRun::kAdded * 900);
  const Json suspect = BystanderRun(default_jvm(), "weak-maps").suspects.at(0);
  for (const auto& [key, value] : suspect.items()) {
    CAPTURE(key);
    CHECK(rest.at(key).type() == value.type());
    if (value.is_array()) CHECK(rest[key].empty());
  }
}

}  // namespace
}  // namespace heapreel::test
