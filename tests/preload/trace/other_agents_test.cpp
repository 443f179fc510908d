// --trace beside other agents that rewrite the same class.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

TEST_CASE("a trace works beside JaCoCo and Mockito's inline mocks, and changes neither") {
  const std::string jars = "/usr/share/java/";
  const Jvm jvm = default_jvm();
  const Scratch scratch;
  run_expecting(0,
                {"env", "-C", scratch / "", jvm.tool("jar"), "xf", jars + "org.jacoco.agent.jar", "jacocoagent.jar"});
  std::filesystem::create_directories(scratch / "plugins/mockito-extensions");
  write_file(scratch / "plugins/mockito-extensions/org.mockito.plugins.MockMaker", "mock-maker-inline");
  std::string class_path = HEAPREEL_BUILD_DIR "/tests/test_programs.jar:" + scratch / "plugins";
  for (const char* name : {"mockito-core", "byte-buddy", "byte-buddy-agent", "objenesis"})
    class_path += ":" + jars + name + ".jar";
  const auto java = [&](const std::string& coverage) {
    return Words{"-javaagent:" + scratch / "jacocoagent.jar" + "=includes=TracedAmongAgents*,destfile=" + coverage,
                 "-javaagent:" + jars + "byte-buddy-agent.jar", "-cp", class_path, "TracedAmongAgents"};
  };

  const std::string reel = scratch / "reel";
  CHECK(run_expecting(0, jvm.java(java(scratch / "plain.exec"))).out.ends_with("12 0\n"));
  const Words options = {"--trace", "TracedAmongAgents.Account"};
  CHECK(run_expecting(0, jvm.record(reel, options, java(scratch / "traced.exec"))).out.ends_with("12 0\n"));
  // The file ends with each class's name, checksum and coverage, after the session's times.
  const auto coverage = [&](const char* name) {
    const std::string bytes = read_file(scratch / name);
    return bytes.substr(bytes.find("TracedAmongAgents"));
  };
  CHECK(coverage("traced.exec") == coverage("plain.exec"));

  Json stores = Json::array();
  for (const Json& entry : ask({"history", reel, "TracedAmongAgents.Account.balance"})) {
    if (entry.at("source") == "trace")
      stores.push_back({entry.at("value"), entry["writer"]["frames"].at(0).at("line")});
  }
  const int line = line_labelled("TracedAmongAgents.java", "balance");
  CHECK(stores == Json{{5, line}, {12, line}});
  CHECK(ask({"writes", reel, "--traced", "--class", "int[]"}).size() == 2);
  CHECK(ask({"writes", reel, "--traced", "--class", "boolean[]"}).empty());
}

}  // namespace
}  // namespace heapreel::test
