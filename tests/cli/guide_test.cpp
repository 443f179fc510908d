// Runs the commands of docs/guide.md and scripts/demo.

#include <sstream>

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

namespace fs = std::filesystem;

struct Example {
  std::string command;
  Words shown;
};

std::vector<Example> examples_in(const std::string& markdown) {
  std::vector<Example> examples;
  std::istringstream lines(markdown);
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inside = line == "```console";
    } else if (inside && line.starts_with("$ ")) {
      examples.push_back({line.substr(2)});
    } else if (inside && line.find_first_not_of(" .") != std::string::npos) {
      examples.back().shown.push_back(line);
    }
  }
  return examples;
}

// Without what differs from run to run: addresses, times, epoch and state numbers, and padding.
// "..." ends a line early.
std::string steady_part(const std::string& line) {
  std::istringstream words(line);
  std::string steady;
  for (std::string word, previous; words >> word && word != "..."; previous = word) {
    const bool is_time =
        word.size() > 1 && word.find_first_not_of("0123456789.") == word.size() - 1 && word.back() == 's';
    steady += (previous == "epoch" || previous == "state" || is_time ? "" : word.substr(0, word.find("0x"))) + " ";
  }
  return steady;
}

TEST_CASE("the guide's commands print what it shows") {
  const std::vector<Example> examples = examples_in(read_file(HEAPREEL_SOURCE_DIR "/docs/guide.md"));
  REQUIRE(examples.size() >= 15);
  const Scratch root;
  fs::create_directory(root / "build");
  fs::create_directory_symlink(HEAPREEL_SOURCE_DIR "/docs", root / "docs");
  fs::create_directory_symlink(HEAPREEL_BUILD_DIR "/bin", root / "build/bin");
  fs::create_directory_symlink(HEAPREEL_BUILD_DIR "/share", root / "build/share");

  Process shell({"sh"}, root.path());
  shell.write_line("exec 2>&1; PATH=" HEAPREEL_BUILD_JDK "/bin:$PATH");
  for (const Example& example : examples) {
    shell.write_line("{ " + example.command + "; } </dev/null; echo \"status $?\"");
    std::string output;
    std::string line;
    auto expected = example.shown.begin();
    for (line = shell.read_line(); !line.starts_with("status "); line = shell.read_line()) {
      output += line + "\n";
      if (expected != example.shown.end() && steady_part(line).starts_with(steady_part(*expected))) ++expected;
    }
    CAPTURE(example.command, output);
    CHECK(line == (contains(example.command, "verify") ? "status 1" : "status 0"));
    const Words not_printed(expected, example.shown.end());
    CAPTURE(not_printed);
    CHECK(not_printed.empty());
  }
}

TEST_CASE("the demo finds a corrupted field, a store that was undone and a leak, and writes a report") {
  const Scratch scratch;
  const std::string output = run_expecting(0, {"env", "HEAPREEL_BUILD_DIR=" HEAPREEL_BUILD_DIR,
                                               HEAPREEL_SOURCE_DIR "/scripts/demo", scratch / "demo.html"})
                                 .out;
  CAPTURE(output);
  const std::string from_when = output.substr(output.find("$ heapreel when tariff.reel"));
  CHECK(contains(output, "total = -255  (was 745)\n    written by \"till-2\" (exact)"));
  CHECK(contains(output, "at shop.Checkout.redeemVoucher(Checkout.java:25)"));
  CHECK(contains(output, "the object is shop.Checkout.ORDERS[69790]"));
  CHECK(contains(from_when, "0  (was 990)\n    written by \"main\" (exact)"));
  CHECK(contains(from_when, "at Tariff.reloadRates(Tariff.java:15)"));
  CHECK(contains(output, "1. Chat.SUBSCRIBERS"));
  CHECK(contains(read_file(scratch / "demo.html"), "Chat.SUBSCRIBERS"));
}

}  // namespace
}  // namespace heapreel::test
