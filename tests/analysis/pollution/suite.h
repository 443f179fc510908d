#pragma once

#include <random>

#include "support/answers.h"

namespace heapreel::test {

// How a framework's tests are written and run, with Debian's jars.
struct Framework {
  std::string name;
  std::string imports;
  std::string before;  // Annotations.
  std::string after;
  Words jars;
  Words launcher;    // Followed by a class's name.
  std::string main;  // Where there is no launcher.
};

inline const std::vector<Framework> kFrameworks = {
    {"JUnit 4", "org.junit.*", "Before", "After", {"junit4", "hamcrest"}, {"org.junit.runner.JUnitCore"}},
    {"JUnit 5",
     "org.junit.jupiter.api.*",
     "BeforeEach",
     "AfterEach",
     {"junit-jupiter-api", "junit-jupiter-engine", "junit-platform-commons", "junit-platform-engine",
      "junit-platform-launcher", "opentest4j", "apiguardian-api"},
     {},
     // Debian's console launcher needs a newer Java than 8.
     R"(public static void main(String[] arguments) {
       org.junit.platform.launcher.listeners.SummaryGeneratingListener listener = new org.junit.platform.launcher.listeners.SummaryGeneratingListener();
       org.junit.platform.launcher.core.LauncherFactory.create().execute(
           org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder.request()
               .selectors(org.junit.platform.engine.discovery.DiscoverySelectors.selectClass(Suite.class)).build(), listener);
       System.exit(listener.getSummary().getTotalFailureCount() == 0 ? 0 : 1);
     })"},
    {"TestNG",
     "org.testng.annotations.*",
     "BeforeMethod",
     "AfterMethod",
     {"testng", "jcommander"},
     {"org.testng.TestNG", "-usedefaultlisteners", "false", "-testclass"}}};

// The class `Suite`, whose tests work on tests/programs/java/Fixtures.java.
class Suite {
 public:
  // Each test is a name and its statements.
  using Tests = std::vector<std::pair<std::string, std::string>>;

  Suite(const Framework& framework, const Tests& tests) : framework_(framework) {
    std::string source = "import " + framework.imports + ";\nimport java.util.*;\npublic class Suite {\n" +
                         "static int fixture;\n@" + framework.before +
                         " public void setUp() { fixture = Fixtures.timeout + 1; }\n@" + framework.after +
                         " public void tearDown() { fixture = 0; }\n";
    for (const auto& [name, body] : tests)
      source.append("@Test public void ").append(name).append("() throws Exception { ").append(body) += " }\n";
    write_file(scratch_ / "Suite.java", source + framework.main + "}\n");
    for (const std::string& jar : framework.jars) class_path_ += ":/usr/share/java/" + jar + ".jar";
    run_expecting(0, {default_jvm().tool("javac"), "-nowarn", "-g", "--release", "8", "-cp", class_path_,
                      scratch_ / "Suite.java"});
  }

  // That of the test at `index` in the list.
  static int line_of(size_t index) { return static_cast<int>(index) + 7; }

  Outcome record(const Jvm& jvm, const std::string& reel, const Words& flags = {}) const {
    return run_expecting(
        0,
        jvm.record(reel, {"--tests"},
                   Words{"-Xmx64m", "-cp", class_path_} + flags + framework_.launcher + Words{"Suite"}),
        scratch_.path());
  }

 private:
  const Framework& framework_;
  const Scratch scratch_;
  std::string class_path_ = scratch_.path().string() + ":" HEAPREEL_BUILD_DIR "/tests/test_programs.jar";
};

// Tests that do all kinds of things to static state, and undo them.
inline Suite::Tests innocent_tests(size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  Suite::Tests tests;
  for (size_t index = 0; index < count; ++index) {
    const std::string number = std::to_string(index);
    tests.emplace_back("innocent" + number, "Fixtures.borrow(" + std::to_string((index + seed) % 24) + ", " +
                                                std::to_string(random() % 1000) + ");");
  }
  return tests;
}

}  // namespace heapreel::test
