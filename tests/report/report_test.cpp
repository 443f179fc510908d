// `heapreel report`. web/test has what the browser checks.

#include <fcntl.h>

#include <random>
#include <sstream>

#include "format/write/epoch_writer.h"
#include "report/page/cause_table.h"
#include "report/shell_word.h"
#include "report/text.h"
#include "support/answers.h"
#include "support/sandbox.h"

namespace heapreel::test {
namespace {

void check_in_browser(const Scratch& scratch, const std::string& scenario, const std::string& argument) {
  const Words find = {"sh", "-c", R"(command -v "${HEAPREEL_TEST_CHROMIUM:-chromium}")"};
  if (!machine_can("find Chromium", find)) return;
  std::string chromium = run(find).out;
  chromium.pop_back();
  const std::string build = HEAPREEL_BUILD_DIR;
  const Outcome outcome = run({"env", "PATH=" + build + "/bin:" + std::getenv("PATH"),
                               "NODE_PATH=" + std::string(HEAPREEL_SOURCE_DIR) + "/web/node_modules", "node",
                               build + "/web/browser-test.cjs", chromium, scratch / "report.html", scenario, argument},
                              scratch.path());
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("the report agrees with the command line, by mouse and by keyboard, and names stay text", "[slow]") {
  const std::string odd_name = R"x(</script><script>alert("it's")</script><img src=x>$(exit))x";
  const std::string recording = "the shop's run.reel";
  const Scratch scratch;
  run_expecting(
      0,
      default_jvm().record(recording,
                           {"--interval", "0", "--exact", "--watch", "Showcase.note", "--watch", "Showcase.TALLY[0]"},
                           {"-Xmx64m", "Showcase", odd_name}),
      scratch.path());
  run_expecting(0, heapreel({"report", recording, "--path", "Showcase.round"}), scratch.path());
  CHECK_FALSE(contains(read_file(scratch / "report.html"), "<img src=x>"));
  CHECK(contains(read_file(scratch / "report.html"), "The Apache Software Foundation"));
  check_in_browser(scratch, "showcase", odd_name);
}

TEST_CASE("the report leads to odd stores and whole stacks, and tells a lead from a writer", "[slow]") {
  const Scratch scratch;
  const Words options = {"--interval", "0", "--exact", "--watch", "Boiler.limit", "--watch", "Boiler.pressure"};
  run_expecting(0, default_jvm().record("run.reel", options, {"-Xmx64m", "-Xint", "Boiler"}), scratch.path());
  run_expecting(0, heapreel({"report", "run.reel", "--path", "Boiler.DIALS[2048]", "--path", "Boiler.DIALS[2049]"}),
                scratch.path());
  check_in_browser(scratch, "boiler", std::to_string(line_labelled("Boiler.java", "first dial")));
}

TEST_CASE("the page names the candidates for a line that is not proved, and marks a stack that is cut") {
  analysis::HistoryEntry entry{.event = analysis::HistoryEntry::Event::kChanged};
  const auto frame_at = [](int line) {
    return analysis::StackFrame{.class_name = "Till", .method = "ring", .file = "Till.java", .line = line};
  };
  analysis::LoggedWrite& writer = entry.attribution.writer.emplace();
  writer.stack_status = format::StackStatus::kTruncated;
  writer.line = analysis::LineProof::kOneOfCandidates;
  writer.frames = {frame_at(-1), frame_at(30), frame_at(30)};
  writer.frames[0].candidates = {frame_at(7), frame_at(16)};
  report::CauseTable table;
  const size_t number = table.number_of(entry);
  const report::Json whole = table.to_json({number}, 3);
  CHECK(whole["frames"][0] == "Till.ring(Till.java), perhaps line 7 or line 16");
  CHECK(whole["causes"][0]["writer"]["stack"].dump() == "[0,1,1]");
  CHECK(contains(whole["causes"][0]["writer"]["remark"], "not logged"));
  CHECK(contains(table.to_json({number}, 1)["causes"][0]["writer"]["remark"], "2 more"));
}

size_t pauses_in(const std::string& gc_log) {
  std::istringstream lines(read_file(gc_log));
  size_t pauses = 0;
  for (std::string line; std::getline(lines, line);) pauses += contains(line, " Pause ") ? 1 : 0;
  return pauses;
}

TEST_CASE("no view invents a collection or a value for a gap, and the report tells of a crash as info does") {
  const Scratch scratch;
  const std::string recording = scratch / "run.reel";
  const std::string log = scratch / "gc.log";
  Process puppet(
      default_jvm().record(recording, {"--interval", "0", "--watch", "Puppet.HOARD.size"},
                           {"-Xmx256m", "-Xmn128m", "-Xlog:gc:" + log, "-XX:-CreateCoredumpOnCrash", "Puppet"}),
      scratch.path());
  const std::string pid = std::to_string(puppet.pid());
  for (const char* command : {"shrink", "mark shrunk", "grow 1"}) puppet.converse(command);
  ask({"stop", pid});
  const size_t pauses = pauses_in(log);
  REQUIRE(pauses > 0);
  puppet.converse("grow 4");
  ask({"start", pid});
  puppet.write_line("crash");
  puppet.finish();
  REQUIRE(pauses_in(log) == pauses);

  CHECK(ask({"info", recording})["seen_collections"] == pauses);
  CHECK(ask({"epochs", recording}).back()["seen_collections"] == pauses);
  CHECK(
      contains(run_expecting(0, heapreel({"info", recording})).out, "with " + std::to_string(pauses) + " collection"));
  CHECK(contains(run_expecting(0, heapreel({"epochs", recording})).out,
                 std::to_string(pauses) + "  start (after a gap)"));
  run_expecting(0, heapreel({"report", recording, "--no-leaks"}), scratch.path());
  check_in_browser(scratch, "interrupted", std::to_string(pauses));
}

TEST_CASE("a ring's whole saves are labelled, and do not count as dirtied pages") {
  const Scratch scratch;
  const std::string recording = scratch / "run.reel";
  Process puppet(
      default_jvm().record(recording, {"--interval", "0", "--max-size", "12M"}, {"-Xmx64m", "-Xmn3m", "Puppet"}));
  for (int round = 0; round < 60; ++round) {
    puppet.converse("fill " + std::to_string(round));
    puppet.converse("mark filled");
  }
  puppet.finish();

  std::istringstream lines(run_expecting(0, heapreel({"epochs", recording})).out);
  std::string line;
  std::getline(lines, line);
  int saves = 0;
  for (const Json& epoch : ask({"epochs", recording})) {
    std::getline(lines, line);
    CAPTURE(line);
    const bool is_whole = epoch["stored_pages"] == epoch["used_pages"];
    saves += is_whole ? 1 : 0;
    CHECK(epoch["whole_save"] == is_whole);
    CHECK(contains(line, "(whole save)") == is_whole);
    CHECK(contains(line, " - ") == is_whole);
  }
  REQUIRE(saves > 1);
  run_expecting(0, heapreel({"report", recording, "--no-leaks"}), scratch.path());
  check_in_browser(scratch, "ring", "");
}

TEST_CASE("report refuses bad input, and replaces a file only with --force and a whole page") {
  const Scratch scratch;
  const std::string recording = scratch / "run.reel";
  const std::string page = scratch / "report.html";
  run_expecting(0, default_jvm().record(recording, {"--interval", "0"}, {"-Xmx32m", "Tenant"}));
  write_file(page, "mine");
  const Words report = {"report", recording, "-o", page};
  CHECK(contains(refusal(report), "pass --force"));
  CHECK(contains(refusal(report + Words{"--force", "--path", "Tenant.nothing"}), "nothing"));
  CHECK(contains(refusal({"report", scratch / "absent.reel", "-o", page, "--force"}), "absent.reel"));
  Words too_many = report;
  for (int index = 0; index <= 80; ++index) too_many = too_many + Words{"--path", "Tenant.note"};
  CHECK(contains(refusal(too_many), "at most 80 paths"));
  CHECK(read_file(page) == "mine");

  // What a JVM leaves when it is killed in its first epoch.
  std::filesystem::resize_file(recording + "/" + format::kIndexFile, sizeof(format::IndexEntry));
  CHECK(ask(report + Words{"--force"})["file"] == page);
  check_in_browser(scratch, "says", "too few states");
}

// A JVM would take minutes to make this: deep stacks that seldom repeat, long names, and hundreds of threads.
void write_crowded_recording(const std::string& path, uint64_t epochs, int writes_per_epoch) {
  using namespace format;
  constexpr uint64_t kMethods = 40;
  const AddressRange heap{Address(1ULL << 32), Address(1ULL << 33)};
  std::filesystem::create_directory(path);
  write_file(path + "/" + kHeaderFile, encode_header_file({.collector = Collector::kG1, .heap = heap}, {}));
  const Descriptor data(open((path + "/" + kFirstDataFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  const Descriptor index(open((path + "/" + kIndexFile).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  std::vector<char> workspace(EpochWriter::workspace_size());
  std::mt19937_64 random(1);
  std::vector<uint64_t> keys(100'000);
  for (uint64_t& key : keys) key = random() % kMethods;
  const std::string page(kPageSize, 'x');

  for (uint64_t epoch = 0; epoch < epochs; ++epoch) {
    EpochWriter writer(data.get(), index.get(), heap.begin, workspace);
    for (uint64_t part = 0; part < 8; ++part)
      writer.add_page(heap.begin + (part * 32'768 + random() % 32'768) * kPageSize, page.data());
    writer.select(Stream::kWrites);
    for (uint64_t key = 0; key < kMethods; ++key) {
      const std::string name = "com/acme/" + std::string(100, 'x') + std::to_string(key + epoch / 20 * kMethods);
      writer.put(Frame{.key = key, .class_name = name, .method = "<init>", .line = 1, .tier = Tier::kInterpreted});
    }
    for (int count = 0; count < writes_per_epoch; ++count) {
      const std::string thread =
          std::string(1, static_cast<char>('A' + random() % 50)) + "-" + std::to_string(random() % 9);
      const Bytes stack(reinterpret_cast<const char*>(&keys[random() % 99'000]), 60 * sizeof keys[0]);
      writer.put(Write{.thread_name = thread, .code = CodeKind::kInterpreter, .frames = stack});
    }
    writer.select(Stream::kCollections);
    for (uint32_t count = 1; count <= 5; ++count) {
      const uint64_t start = epoch * 1'000'000'000 + count * 100'000'000;
      writer.put(Collection{static_cast<uint32_t>(epoch * 5 + count), CollectionKind::kYoung, start,
                            start + random() % 50'000'000, random() % heap.size(), random() % heap.size()});
    }
    writer.add_mark(std::string(200, '<') + std::to_string(epoch));
    REQUIRE(writer.commit({.epoch = epoch,
                           .time_ns = (epoch + 1) * 1'000'000'000,
                           .collections = static_cast<uint32_t>(epoch * 5 + 5),
                           .cause = Cause::kMark,
                           .flags = static_cast<uint8_t>(epoch == 0 ? IndexEntry::kBase : 0)}) == 0);
  }
}

TEST_CASE("the report of 2,000 busy epochs is under 10 MB, says what it folded, and loses no write", "[slow]") {
  constexpr int kWritesPerEpoch = 250;
  const Scratch scratch;
  write_crowded_recording(scratch / "run.reel", 2'000, kWritesPerEpoch);
  run_expecting(0, heapreel({"report", "run.reel"}), scratch.path());
  CHECK(std::filesystem::file_size(scratch / "report.html") < 10'000'000);
  check_in_browser(scratch, "crowded", std::to_string(kWritesPerEpoch));
}

TEST_CASE("bash reads any text back from the word that a report shows for it") {
  std::mt19937_64 random(1);
  const Words pieces = {"a", "7", " ", "'",     "\"", "\\",   "$", "`",    "!",     "*",
                        "~", "#", "=", "{a,b}", "\n", "\033", "é", "\xff", "\u202e"};
  std::string script = "printf '%s\\0'";
  std::string expected;
  for (int count = 0; count < 500; ++count) {
    std::string text;
    for (uint64_t length = random() % 6; length > 0; --length) text += pieces[random() % pieces.size()];
    script += " " + report::shell_word(text);
    expected += text + '\0';
  }
  CHECK(report::printable(script) == script);
  CHECK(run_expecting(0, {"bash", "-c", script}).out == expected);
}

}  // namespace
}  // namespace heapreel::test
