#include <fmt/format.h>

#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {
namespace {

// A source tree that keeps every rule, until a test adds to it.
class SourceTree {
 public:
  SourceTree() {
    write_file(root_ / "layers.txt", "# From the top.\n[tool]\ncli\nreport\n\n[library]\nagent\n\n[shared]\nbase\n");
    add("cli/main.cpp", {"report/text.h", "base/error.h"});
    add("report/text.cpp", {"report/text.h", "report/table.h"});
    add("report/text.h");
    add("report/table.h");
    add("agent/agent.h", {"base/error.h"});
    add("base/error.h");
  }

  void add(const std::string& file, const Words& includes = {}) const {
    std::string source = "#include <string>\n";
    for (const std::string& name : includes) source += fmt::format("#include \"{}\"\n", name);
    std::filesystem::create_directories((root_.path() / file).parent_path());
    write_file(root_ / file, source);
  }

  std::string complaints(int status) const {
    return run_expecting(status, {HEAPREEL_SOURCE_DIR "/scripts/check-layout", root_.path()}).err;
  }

 private:
  Scratch root_;
};

TEST_CASE_METHOD(SourceTree, "check-layout passes a clean tree") {
  CHECK(complaints(0).empty());
}

TEST_CASE_METHOD(SourceTree, "check-layout refuses an include that points upwards") {
  add("base/log.cpp", {"report/text.h"});
  CHECK(complaints(1) == "check-layout: base/log includes report/text, which is above it\n");
}

TEST_CASE_METHOD(SourceTree, "check-layout refuses an include from the other side, even one that points down") {
  add("cli/attach.cpp", {"agent/agent.h"});
  CHECK(complaints(1) == "check-layout: cli/attach includes agent/agent, which belongs to the library\n");
}

TEST_CASE_METHOD(SourceTree, "check-layout refuses a circle that goes through sources") {
  add("report/table.cpp", {"report/table.h", "report/text.h"});
  const std::string said = complaints(1);
  CAPTURE(said);
  for (const char* part : {"circle", "report/table -> report/text", "report/text -> report/table"})
    CHECK(contains(said, part));
}

TEST_CASE_METHOD(SourceTree, "check-layout refuses a folder's 33rd unit, with a header and its source as one") {
  for (int unit = 2; unit <= 32; ++unit) {
    add(fmt::format("base/part{}.h", unit));
    add(fmt::format("base/part{}.cpp", unit));
  }
  CHECK(complaints(0).empty());
  add("base/straw.h");
  CHECK(contains(complaints(1), "base holds 33 units"));
}

TEST_CASE_METHOD(SourceTree, "check-layout refuses a folder or an include that would escape the order") {
  add("extras/extra.cpp");
  add("base/log.cpp", {"../report/text.h"});
  const std::string said = complaints(1);
  CHECK(contains(said, "extras is not in layers.txt"));
  CHECK(contains(said, "base/log includes ../report/text, which is not a path from the top"));
}

}  // namespace
}  // namespace heapreel::test
