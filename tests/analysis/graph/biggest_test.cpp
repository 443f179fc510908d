// `biggest`, and the cache that it shares with `histogram`.

#include <sys/stat.h>

#include "support/answers.h"
#include "support/catch.h"
#include "support/cores.h"
#include "support/heap_library.h"

namespace heapreel::test {
namespace {

constexpr const char* kRetainedTool = HEAPREEL_SOURCE_DIR "/tests/analysis/graph/HprofRetained.java";

void add_rows_at_all_levels(const Json& rows, std::vector<Json>& all) {
  for (const Json& row : rows) {
    all.push_back(row);
    add_rows_at_all_levels(row.at("children"), all);
  }
}

std::vector<std::filesystem::path> cache_files(const std::string& cache) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(cache + "/graphs")) files.push_back(entry);
  return files;
}

ino_t inode_of(const std::filesystem::path& path) {
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  return status.st_ino;
}

TEST_CASE("biggest gives the retained sizes that VisualVM finds in the exported heap") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string state = scratch / "run.reel@mark:built";
  run_expecting(0, jvm.record(scratch / "run.reel", {"--interval", "0"}, {"-Xmx64m", "Tangle", "0"}));
  run_expecting(0, heapreel({"export", state, "--hprof", scratch / "heap.hprof"}));
  const Json theirs =
      Json::parse(run_expecting(0, {default_jvm().tool("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp",
                                    kHeapLibrary, kRetainedTool, scratch / "heap.hprof"})
                      .out);

  std::vector<Json> rows;
  for (const char* path : {"Tangle.world", "Tangle.world.bushes", "Tangle.world.bushes[10]", "Tangle.world.bushes[3]",
                           "Tangle.world.byName.table", "Tangle.world.queue", "Tangle.hider"}) {
    CAPTURE(path);
    const Json below = ask({"biggest", state, path, "--limit", "100000", "--depth", "100"});
    add_rows_at_all_levels(below, rows);
    CHECK(std::is_sorted(below.begin(), below.end(),
                         [](const Json& a, const Json& b) { return a["retained_bytes"] > b["retained_bytes"]; }));
  }
  const Json top = ask({"biggest", state, "--limit", "100000", "--depth", "1"});
  for (const char* path : {"Tangle.world", "Tangle.hider"}) rows.push_back(item_with(top, "path", path));
  CHECK(rows.size() > 700);
  Words differing;
  for (const Json& row : rows) {
    const Json& expected = theirs.at(row.at("address").get<std::string>());
    if (row.at("retained_bytes") != expected) differing.push_back(row.at("path").dump() + " is not " + expected.dump());
  }
  CAPTURE(differing);
  CHECK(differing.empty());
  const Json classes = ask({"histogram", state, "--retained"});
  for (const char* name : {"Tangle$Knot", "Tangle$World", "Tangle$Hider"})
    CHECK(item_with(classes, "class", name).at("retained_bytes") == theirs.at(name));

  // Some of the JDK's own, some through maps and lists, and both of the fields that share a name.
  std::vector<Json> samples(top.begin(), top.begin() + 6);
  for (size_t index = 0; index < rows.size(); index += 100) samples.push_back(rows[index]);
  samples.insert(samples.end(), rows.end() - 4, rows.end() - 2);
  for (const Json& row : samples) {
    CAPTURE(row["path"]);
    CHECK(ask({"get", state, row.at("path"), "--raw"}).at("address") == row.at("address"));
  }
}

TEST_CASE("biggest descends by its own paths, in a recording and in a core") {
  const Scratch scratch;
  Process program(dumpable(
      default_jvm().record(scratch / "run.reel", {"--interval", "0"}, kSmallJvm + Words{"-Xmx48m", "Tangle", "17"})));
  REQUIRE(program.read_line() == "ready");
  const std::string core = gcore(program, scratch / "core");
  REQUIRE(program.finish().status == 0);
  const std::string state = scratch / "run.reel@mark:thinned";

  const Json top = ask({"biggest", state, "--limit", "2"});
  REQUIRE(top.size() == 2);
  CHECK(top[0]["path"] == "Tangle.ballast");
  CHECK(top[0]["class"] == "long[]");
  CHECK(top[0]["retained_bytes"] == (17 << 20) + 16);
  CHECK(ask({"biggest", state, "Tangle.ballast"}) == Json::array());
  size_t levels = 0;
  for (Json row = item_with(ask({"biggest", state}), "path", "Tangle.world"); row.at("dominates") > 0; ++levels) {
    const Json below = ask({"biggest", state, row.at("path"), "--limit", "100000", "--depth", "1"});
    REQUIRE(below.size() == row.at("dominates"));
    uint64_t sum = row.at("bytes");
    for (const Json& each : below) sum += each.at("retained_bytes").get<uint64_t>();
    CHECK(sum == row.at("retained_bytes"));
    row = below[0];
  }
  CHECK(levels >= 3);

  const Words of_core = Words{"env", "HEAPREEL_CACHE=" + scratch / "cache"} +
                        heapreel({"biggest", core, "Tangle.world", "--depth", "100", "--json"});
  const Json expected = ask({"biggest", state, "Tangle.world", "--depth", "100"});
  CHECK(Json::parse(run_expecting(0, of_core).out) == expected);
  CHECK(cache_files(scratch / "cache").size() == 1);
  CHECK(Json::parse(run_expecting(0, of_core).out) == expected);

  const std::string text = run_expecting(0, heapreel({"biggest", state, "--limit", "1"})).out;
  CHECK(contains(text, "long[]  Tangle.ballast\n"));
  CHECK(contains(text, " more (--limit shows them)\n"));
  CHECK(contains(run_expecting(0, heapreel({"biggest", state, "Tangle.world.bushes", "--limit", "1"})).out,
                 "  10 of them are Tangle$Knot\n"));
  const std::string dropped = ask({"get", scratch / "run.reel@mark:built", "Tangle.world.bushes[11]"}).at("address");
  CHECK(contains(refusal({"biggest", state, dropped}), "retains nothing"));
  CHECK(contains(refusal({"biggest", state, "Tangle.world.bushes[11]"}), "is null"));
  CHECK(contains(refusal({"biggest", state, "--depth", "0"}), "--depth must be"));
}

TEST_CASE("answers are the same with a cold, warm, deleted, damaged or unusable cache") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const std::string recording = scratch / "run.reel";
  const std::string cache = scratch / "cache";
  run_expecting(0, default_jvm().record(recording, {"--interval", "0"}, {"-Xmx64m", "Tangle", "17"}));
  const auto answers = [&](const std::string& place, const std::string& mark = "built") {
    const std::string state = recording + "@mark:" + mark;
    std::string all;
    for (const Words& question : {Words{"biggest", state}, Words{"biggest", state, "Tangle.world.bushes"},
                                  Words{"histogram", state, "--retained"}}) {
      const Outcome outcome =
          run_expecting(0, Words{"env", "HEAPREEL_CACHE=" + place} + heapreel(question + Words{"--json"}));
      all += outcome.out + outcome.err;
    }
    return all;
  };
  const Json info = ask({"info", recording});
  const std::string expected = answers("off");

  CHECK(answers(cache) == expected);
  REQUIRE(cache_files(cache).size() == 1);
  const fs::path entry = cache_files(cache).front();
  const std::string sound = read_file(entry);
  CHECK(fs::status(entry).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(fs::status(entry.parent_path()).permissions() == fs::perms::owner_all);
  // A miss would have replaced the file, and this link keeps its inode from being used again.
  fs::create_hard_link(entry, scratch / "link");
  CHECK(answers(cache) == expected);
  CHECK(inode_of(entry) == inode_of(scratch / "link"));

  fs::remove_all(cache);
  CHECK(answers(cache) == expected);
  std::string flipped = sound;
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {flipped, sound.substr(0, sound.size() / 2), std::string()}) {
    write_file(entry, damaged);
    CHECK(answers(cache) == expected);
    CHECK(read_file(entry) == sound);
  }

  // Another state, which differs in one slot, has an entry of its own. That one is no use under this one's name.
  const std::string thinned = answers("off", "thinned");
  CHECK(thinned != expected);
  CHECK(answers(cache, "thinned") == thinned);
  REQUIRE(cache_files(cache).size() == 2);
  for (const fs::path& other : cache_files(cache)) {
    if (other != entry) fs::rename(other, entry);
  }
  CHECK(answers(cache) == expected);

  CHECK(answers(entry) == expected);
  CHECK(ask({"info", recording}) == info);
  run_expecting(0, heapreel({"verify", recording}));

  run_expecting(0, default_jvm().record(recording, {"--interval", "0", "--force"}, {"-Xmx64m", "Tangle", "18"}));
  CHECK(answers(cache) == answers("off"));
}

}  // namespace
}  // namespace heapreel::test
