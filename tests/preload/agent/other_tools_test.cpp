// The recorder shares a JVM with other tools, and each does its job.

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

TEST_CASE("it records beside JFR, a debugger and a Java agent", "[slow]") {
  // JFR is slow to start, so only the oldest JDK and the newest.
  std::vector<Jvm> jdks = each_jdk();
  if (jdks.size() > 2) jdks.erase(jdks.begin() + 1, jdks.end() - 1);
  const Jvm jvm = GENERATE_COPY(from_range(jdks));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  write_file(scratch / "manifest", "Premain-Class: Retransformer\nCan-Retransform-Classes: true\n");
  run_expecting(0, {default_jvm().tool("jar"), "cfm", "agent.jar", "manifest"}, scratch.path());
  const Words agent = {"-Xmx128m", "-XX:TieredStopAtLevel=1", "-javaagent:" + scratch / "agent.jar", "Retransformer"};
  const std::string plain = run_expecting(0, jvm.java(agent)).out;
  const std::string sum = plain.substr(0, plain.find('\n') + 1);
  REQUIRE(sum.starts_with("sum "));

  const Words tools = {"-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0",
                       "-XX:StartFlightRecording=settings=profile,filename=" + scratch / "run.jfr"};
  Process program(jvm.record(reel, {"--interval", "500ms", "--self-check"}, tools + agent));
  std::string line;
  while (!contains(line, "Listening for transport")) line = program.read_line();
  run_expecting(0, default_jvm().java({"-XX:TieredStopAtLevel=1", "Debugger", line.substr(line.rfind(' ') + 1)}));
  const Outcome outcome = program.finish();
  CAPTURE(outcome.out, outcome.err);
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.out, sum + "replaced 5, told 5\n"));
  CHECK(outcome.err.empty());

  const Words collections = {default_jvm().tool("jfr"), "print", "--events", "GarbageCollection", scratch / "run.jfr"};
  CHECK(contains(run_expecting(0, collections).out, "System.gc()"));
  CHECK(ask({"verify", reel})["ok"] == true);
  CHECK(ask({"info", reel})["complete"] == true);
  CHECK(contains(run_expecting(0, heapreel({"get", reel + "@last", "Retransformer.debuggerSays"})).out, "5"));
  CHECK(contains(run_expecting(0, heapreel({"writes", reel})).out, "at Churn.work(Churn.java:"));
}

}  // namespace
}  // namespace heapreel::test
