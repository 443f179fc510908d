// The first-touch log names the right thread, method and line.

#include <fmt/format.h>

#include <sstream>

#include "support/catch.h"
#include "support/jvm.h"

namespace heapreel::test {
namespace {

constexpr uint64_t kPages = 40'000;
constexpr uint64_t kStride = 2 * 4096;

std::string place_of(const Json& frame) {
  return fmt::format("{}.{}:{}", frame.value("class", ""), frame.value("method", ""), frame["line"].dump());
}

std::string place(const std::string& program, const std::string& method, const std::string& label) {
  return fmt::format("{}.{}:{}", program, method, line_labelled(program + ".java", label));
}

TEST_CASE("with --exact each of 40,000 alternate pages has exactly one record, across a full collection") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  // The array must be the first old object, or a death below it would move it. Shared objects would come before it.
  std::istringstream printed(
      run_expecting(0,
                    jvm.record(reel, {"--exact", "--interval", "0"},
                               {"-Xms700m", "-Xmx700m", "-Xmn16m", "-Xshare:off", "-Xbatch", "-XX:CompileCommand=quiet",
                                "-XX:CompileCommand=exclude,AlternatePages::interpreted", "AlternatePages"}))
          .out);
  for (const std::string method : {"interpreted", "compiled"}) {
    CAPTURE(method);
    uint64_t first = 0;
    uint64_t first_afterwards = 0;
    REQUIRE(printed >> first >> first_afterwards);
    REQUIRE(first == first_afterwards);
    const Words writes = {"writes",         reel,        "--epoch",
                          "mark:" + method, "--address", fmt::format("{}..{}", first, first + kPages * kStride)};

    uint64_t next = first;
    std::istringstream log(run_expecting(0, heapreel(writes + Words{"--frames", "0"})).out);
    for (std::string line; std::getline(log, line); next += kStride) {
      const std::string expected =
          fmt::format(" {:#x}  long[{}]  \"page-writer\" ", next, (next - first + kStride) / 8);
      if (!contains(line, expected) || !line.ends_with(" -> 0x1)")) FAIL(line);
    }
    CHECK(next == first + kPages * kStride);

    const Json sites = ask(writes + Words{"--top"});
    REQUIRE(sites.size() == 1);
    CHECK(sites[0]["count"] == kPages);
    CHECK(place_of(sites[0]["frames"][0]) == place("AlternatePages", method, method + " store"));
    CHECK((sites[0]["frames"][0]["tier"] == "interpreted") == (method == "interpreted"));
  }
  for (const Json& epoch : ask({"epochs", reel})) CHECK(epoch["coarsened"] == false);
}

TEST_CASE("without --exact the same pages coarsen the epoch and lose no data") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  run_expecting(0, default_jvm().record(reel, {"--self-check", "--interval", "0"}, {"-Xmx700m", "AlternatePages"}));
  CHECK(ask({"verify", reel})["ok"] == true);
  const Json epoch = ask({"epochs", reel})[2];
  CHECK(epoch["marks"] == Json{"interpreted"});
  CHECK(epoch["coarsened"] == true);
  CHECK(epoch["first_touches"] < kPages);
  CHECK(epoch["stored_pages"] >= kPages);
  const Json collector_writes = ask({"writes", reel, "--collector", "--epoch", "2"});
  REQUIRE(collector_writes.size() == epoch["collector_faults"]);
  CHECK(collector_writes[0]["by"] == "collector");
}

// The store to the array that Stores printed as `name`, and the places on its stack.
struct LoggedStore {
  Json write;
  Words places;
};

class StoresRun {
 public:
  StoresRun(const Jvm& jvm, const Words& flags) {
    std::istringstream printed(run_expecting(0, jvm.record(reel(), {"--exact", "--interval", "0"},
                                                           flags + Words{"-Xmx64m", "-Xbatch", "Stores"}))
                                   .out);
    for (std::string name; printed >> name;) printed >> printed_[name];
    writes_ = ask({"writes", reel(), "--epoch", "mark:after"});
  }

  std::string reel() const { return scratch_ / "run.reel"; }
  uint64_t printed(const std::string& name) const { return printed_.at(name); }

  LoggedStore store_to(const std::string& name) const {
    for (const Json& write : writes_) {
      // A copy may start anywhere in its 360 bytes.
      if (std::stoull(write["address"].get<std::string>(), nullptr, 16) - printed(name) >= 360) continue;
      LoggedStore store{write, {}};
      for (const Json& frame : write["frames"]) {
        if (frame.value("class", "") == "Stores") store.places.push_back(place_of(frame));
      }
      REQUIRE(store.places.size() >= 2);
      CHECK(write["stack"] == "complete");
      store.places.pop_back();
      return store;
    }
    throw std::runtime_error("no store to " + name + " was logged");
  }

 private:
  Scratch scratch_;
  std::map<std::string, uint64_t> printed_;
  Json writes_;
};

TEST_CASE("each kind of store has its value and its stack, in the interpreter, C1 and C2") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  const auto [tier, flag] = GENERATE(table<std::string, std::string>(
      {{"interpreted", "-Xint"}, {"c1", "-XX:TieredStopAtLevel=1"}, {"c2", "-XX:-TieredCompilation"}}));
  CAPTURE(jvm, tier);
  const StoresRun run(jvm, {flag});
  const auto in_store_all = [](const std::string& label) { return place("Stores", "storeAll", label); };

  const LoggedStore plain = run.store_to("plain");
  if (tier == "c2") {
    // C2 turns a short copy into plain stores.
    Words candidates;
    for (const Json& candidate : plain.write.at("candidates")) candidates.push_back(place_of(candidate));
    std::sort(candidates.begin(), candidates.end());
    CHECK(candidates == Words{in_store_all("plain store"), in_store_all("arraycopy")});
  } else {
    CHECK(plain.places == Words{in_store_all("plain store")});
  }
  CHECK(plain.write["frames"][0]["tier"] == tier);
  CHECK(plain.write["thread"] == "wrïter \x1b[31m😀");
  CHECK(plain.write["instruction"].get<std::string>().starts_with("mov dword ptr ["));
  CHECK(plain.write["width"] == 4);
  CHECK(plain.write["old_hex"] == "00000000");
  CHECK(plain.write["new_hex"] == "34120000");
  CHECK(plain.write["collections"] == 4);

  const LoggedStore inlined = run.store_to("inlined");
  CHECK(inlined.places == Words{place("Stores", "inner", "inlined store"), place("Stores", "outer", "inlined call"),
                                in_store_all("outer call")});
  CHECK(inlined.write["new_hex"] == "3512000000000000");

  const LoggedStore floating = run.store_to("floating");
  CHECK(floating.places == Words{in_store_all("double store")});
  CHECK(floating.write["new_hex"] == "000000000034a240");

  CHECK(run.store_to("copied").places == Words{in_store_all("arraycopy")});

  CHECK(run.printed("swaps") == 10);
  CHECK(run.store_to("swapped").places[0] == place("Stores", "swap", "swap"));
  CHECK(run.store_to("swapped").write["new_hex"] == "34120000");
  CHECK(run.store_to("unswapped").write["stored"] == false);

  const LoggedStore critical = run.store_to("critical");
  CHECK(critical.places == Words{in_store_all("native call")});
  const Json& frames = critical.write["frames"];
  CHECK(frames[0]["library"] == "libtest_natives.so");
  CHECK(contains(frames[0]["symbol"], "store_in_native_code"));
  CHECK(frames[0]["line"] == line_labelled("natives.cpp", "native store"));
  CHECK(frames[1]["symbol"] == "Java_Natives_storeCritical");
  CHECK(frames[2]["method"] == "storeCritical");

  const std::string text =
      run_expecting(0, heapreel({"writes", run.reel(), "--thread", plain.write["thread_id"].dump()})).out;
  CHECK(contains(text, "wrïter \\u001b[31m"));
  CHECK_FALSE(contains(text, "\x1b"));
}

}  // namespace
}  // namespace heapreel::test
