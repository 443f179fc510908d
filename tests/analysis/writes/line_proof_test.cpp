// A writer and its line are named only where they are proved. tests/writers has many more stores.

#include <set>

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

std::set<int> candidate_lines(const Json& holder) {
  std::set<int> lines;
  for (const Json& candidate : holder.at("candidates")) lines.insert(candidate.at("line").get<int>());
  return lines;
}

TEST_CASE("stores that C2 compiles together get their own line, or candidates") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Words options = {"--interval", "0"};
  for (const std::string path : {"level", "setting", "on", "snapshot", "readings[0..3]"})
    options = options + Words{"--watch", "LookAlikes.WATCHED." + path};
  run_expecting(0, jvm.record(reel, options,
                              {"-Xmn64m", "-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
                               "-XX:CompileCommand=exclude,LookAlikes::main", "LookAlikes"}));
  const auto line = [](const std::string& label) { return line_labelled("LookAlikes.java", label); };
  const auto writers_of = [&](const std::string& path) {
    std::vector<Json> writers;
    for (const Json& entry : ask({"history", reel, "LookAlikes.WATCHED." + path})) {
      if (entry.at("source") != "store") continue;
      CHECK(entry.at("certainty") == "exact");
      CHECK(entry.at("writer").at("frames").at(0).at("tier") == "c2");
      writers.push_back(entry["writer"]);
    }
    REQUIRE(writers.size() == 2);
    return writers;
  };

  for (const Json& writer : writers_of("level")) {
    CHECK(writer["frames"][0].at("method") == "step");
    CHECK(writer["frames"][0].at("line").is_null());
    CHECK(writer["frames"][1].at("method") == "main");
    CHECK(candidate_lines(writer) == std::set{line("raise"), line("lower")});
    CHECK(writer.at("candidates_complete") == true);
  }
  const std::string text = run_expecting(0, heapreel({"history", reel, "LookAlikes.WATCHED.level"})).out;
  CHECK(contains(text, "at LookAlikes.step(LookAlikes.java), perhaps LookAlikes."));
  CHECK(contains(text, "LookAlikes.lower(LookAlikes.java:" + std::to_string(line("lower"))));

  // The store is proved, but not the call that it was inlined at.
  for (const Json& writer : writers_of("setting")) {
    CHECK(writer["frames"][0].at("line") == line("set"));
    CHECK_FALSE(writer.contains("candidates"));
    CHECK(writer["frames"][1].at("line").is_null());
    CHECK(candidate_lines(writer["frames"][1]) == std::set{line("set when even"), line("set when odd")});
  }

  const std::vector<Json> switched = writers_of("on");
  CHECK(switched[0]["frames"][0].at("line") == line("on"));
  CHECK(switched[1]["frames"][0].at("line") == line("off"));
  for (const std::string index : {"0", "1", "2", "3"}) {
    for (const Json& writer : writers_of("readings[" + index + "]"))
      CHECK(writer["frames"][0].at("line") == line("reading " + index));
  }
  for (const Json& writer : writers_of("snapshot")) CHECK(writer["frames"][0].at("line") == line("snapshot"));
}

class AlibisRun {
 public:
  explicit AlibisRun(const Jvm& jvm) : program_(jvm.record(reel, {"--interval", "0"}, {"-Xmn64m", "Alibis"})) {
    REQUIRE(program_.read_line() == "ready");
  }

  void finish() { REQUIRE(program_.finish().status == 0); }
  Json last_change(const std::string& path) const { return ask({"history", reel, "Alibis." + path}).back(); }

  const Scratch scratch;
  const std::string reel = scratch / "run.reel";

 private:
  Process program_;
};

void check_lead(const Json& change, const std::string& label, const std::string& reason) {
  CAPTURE(change);
  CHECK(change.at("certainty") == "unknown");
  CHECK(change.at("writer").is_null());
  CHECK(contains(change.at("lead").value("hit", change.at("reason")), reason));
  CHECK(item_with(change.at("lead").at("frames"), "class", "Alibis").at("line") == line_labelled("Alibis.java", label));
}

TEST_CASE("a first touch that does not last, or that hit another part of the object, is only a lead") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  AlibisRun run(jvm);
  run.finish();

  const Json jammed = run.last_change("jammed.locked");
  CHECK(jammed.at("certainty") == "first-touch");
  CHECK(jammed.at("writer").at("frames").at(0).at("line") == line_labelled("Alibis.java", "jam"));
  CHECK(contains(run_expecting(0, heapreel({"history", run.reel, "Alibis.jammed.locked"})).out, "may not be the last"));

  const Json changes = ask({"diff", run.reel + "@mark:built", run.reel + "@mark:visited"}, 1).at("changes");
  const auto check_everywhere = [&](const std::string& path, const std::string& test, const std::string& label,
                                    const std::string& reason) {
    check_lead(run.last_change(path), label, reason);
    check_lead(ask({"when", run.reel, "Alibis." + path + test}), label, reason);
    check_lead(item_with(changes, "path", "Alibis." + path), label, reason);
    CHECK(run.last_change(path).at("rerun") == "--watch Alibis." + path);
  };
  check_everywhere("checkedThenJammed.locked", " == true", "lock for a moment", "does not always last");
  check_everywhere("guarded.visits", " > 0", "take the lock", "(lock)");
  check_everywhere("signed.visits", " > 0", "sign", "lastVisitor");
}

TEST_CASE("the thread of an agent that attaches later is the program's, not a collector's") {
  // JDK 8's jcmd cannot load an agent.
  const Jvm jvm = GENERATE(filter([](const Jvm& each) { return each.major >= 17; }, from_range(each_jdk())));
  CAPTURE(jvm);
  AlibisRun run(jvm);
  write_file(run.scratch / "manifest", "Agent-Class: Alibis\n");
  run_expecting(0, {jvm.tool("jar"), "cfm", run.scratch / "agent.jar", run.scratch / "manifest"});
  const std::string pid = ask({"info", run.reel}).at("pid").dump();
  run_expecting(0, {jvm.tool("jcmd"), pid, "JVMTI.agent_load", run.scratch / "agent.jar"});
  run.finish();

  const Json writer = run.last_change("inspected.visits").at("writer");
  CHECK(writer.at("thread") == "Attach Listener");
  CHECK(writer.at("frames").at(0).at("line") == line_labelled("Alibis.java", "inspect"));
}

}  // namespace
}  // namespace heapreel::test
