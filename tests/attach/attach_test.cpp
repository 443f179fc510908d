// Recording a JVM that is already running, once and again.

#include <csignal>

#include "attach/running_jvm.h"

namespace heapreel::test {
namespace {

Json stores_in(const std::string& recording, const std::string& path) {
  Json stores = Json::array();
  for (const Json& entry : ask({"history", recording, path})) {
    if (entry["source"] == "store" || entry["source"] == "trace") stores.push_back(entry);
  }
  return stores;
}

int line_of(const Json& store) {
  return store.at("writer").at("frames").at(0).at("line");
}

void check_whole(const std::string& recording) {
  const Json verdict = ask({"verify", recording});
  CHECK(verdict["ok"] == true);
  CHECK(verdict["pages_checked"] > 0);
}

TEST_CASE("an attached JVM is marked, stopped and started, and a second attach begins a new recording", "[slow]") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  RunningVeteran veteran(jvm);
  Process& program = veteran.program;
  CHECK(program.converse("mark unheard") == "marked");
  CHECK(program.converse("deposit 200000") == "200000");

  const std::string first = veteran.scratch / "first.reel";
  CHECK(veteran.attach("first.reel", {"--self-check", "--watch", "Veteran.note"}) ==
        Json{{"pid", program.pid()}, {"recording", true}, {"epoch", 0}, {"path", first}, {"stopped_path", nullptr}});
  CHECK(value_at(first + "@0", "Veteran.ACCOUNT.balance") == 200000);
  program.converse("note watched");
  program.converse("collect");
  program.converse("mark own");
  ask({"mark", veteran.pid(), "outside"});
  ask({"stop", veteran.pid()});
  program.converse("note unseen");
  ask({"start", veteran.pid()});
  program.converse("note again");

  const std::string second = veteran.scratch / "second.reel";
  CHECK(veteran.attach("second.reel", {"--self-check", "--trace", "Veteran.Account.balance"})["stopped_path"] == first);
  CHECK(program.converse("deposit 3") == "200003");
  program.converse("collect");
  program.converse("crash");
  veteran.finish_unharmed();

  check_whole(first);
  CHECK(all_marks(first) == Words{"own", "outside"});
  CHECK(ask({"info", first})["attached"] == true);
  const Json notes = stores_in(first, "Veteran.note");
  REQUIRE(notes.size() == 2);
  CHECK(notes[0]["value"] == "watched");
  CHECK(notes[1]["value"] == "again");
  CHECK(line_of(notes[0]) == line_labelled("Veteran.java", "note"));

  check_whole(second);
  CHECK(ask({"verify", second})["complete"] == true);
  CHECK(ask({"info", second})["watches"].empty());
  CHECK(all_marks(second) == Words{"uncaught"});
  const Json deposits = stores_in(second, "Veteran.ACCOUNT.balance");
  REQUIRE(deposits.size() == 3);
  for (const Json& deposit : deposits) CHECK(line_of(deposit) == line_labelled("Veteran.java", "deposit"));
}

TEST_CASE("a recording has only its own traces and marks, and a stop takes them out of the code") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  RunningVeteran veteran(jvm);
  Process& program = veteran.program;
  const auto weak_references = [&] {
    const std::string threads = run_expecting(0, {default_jvm().tool("jcmd"), veteran.pid(), "Thread.print"}).out;
    return std::stoi(threads.substr(threads.find("weak refs: ") + 11));
  };
  const bool counts_references = jvm.major == default_jvm().major;

  veteran.attach("a.reel", {"--trace", "Veteran.Account", "--mark-at", "Veteran.deposit", "--mark-when",
                            "Veteran.Account.balance == 1"});
  program.converse("deposit 1");
  if (counts_references) CHECK(weak_references() > 100'000);
  ask({"stop", veteran.pid()});
  if (counts_references) CHECK(weak_references() < 1000);
  program.converse("deposit 5");
  ask({"start", veteran.pid()});
  program.converse("deposit 1");

  veteran.attach("b.reel", {"--trace", "Veteran.note", "--mark-on-throw", "IllegalStateException"});
  program.converse("deposit 1");
  program.converse("note traced");
  program.converse("crash");
  veteran.attach("c.reel", {"--mark-at", "Veteran.deposit"});
  program.converse("deposit 1");
  veteran.finish_unharmed();

  const auto reel = [&](const std::string& name) { return veteran.scratch / (name + ".reel"); };
  CHECK(all_marks(reel("a")) == Words{"Veteran.deposit", "when", "Veteran.deposit"});
  CHECK(stores_in(reel("a"), "Veteran.ACCOUNT.balance").size() == 2);
  CHECK(all_marks(reel("b")) == Words{"throw", "uncaught"});
  CHECK(ask({"info", reel("b")})["traced_stores"] == 1);
  CHECK(stores_in(reel("b"), "Veteran.note").at(0)["value"] == "traced");
  CHECK(all_marks(reel("c")) == Words{"Veteran.deposit"});
  CHECK(stores_in(reel("c"), "Veteran.note").empty());
  for (const char* name : {"a", "b", "c"}) CHECK(ask({"verify", reel(name)})["ok"] == true);
}

TEST_CASE("a watch that is added to a running recording begins with a state, and leaves earlier epochs as they were") {
  RunningVeteran veteran;
  const std::string reel = veteran.scratch / "run.reel";
  veteran.attach("run.reel", {"--trace", "Veteran.note"});
  veteran.program.converse("note traced");
  veteran.program.converse("collect");
  const Words add = {"start", veteran.pid(), "--watch", "Veteran.note", "--mark-when", "Veteran.ACCOUNT.balance == 2"};
  CHECK(ask(add)["epoch"] == 1);
  CHECK(ask(add)["epoch"].is_null());
  veteran.program.converse("note watched");
  veteran.program.converse("deposit 3");
  ask({"mark", veteran.pid(), "done"});
  veteran.finish_unharmed();

  const Json notes = stores_in(reel, "Veteran.note");
  REQUIRE(notes.size() == 3);
  CHECK(notes[0]["source"] == "trace");
  CHECK(notes[1]["source"] == "store");
  CHECK(notes[1]["value"] == "watched");
  CHECK(stores_in(reel, "Veteran.ACCOUNT.balance").size() == 3);
  CHECK(all_marks(reel) == Words{"trace", "when", "done"});
  for (const Json& watch : ask({"info", reel})["watches"]) CHECK(watch["gaps"] == 0);
  CHECK(ask({"verify", reel})["ok"] == true);
}

TEST_CASE("a store in C1's code from before the attach does not get the line of the next store") {
  RunningVeteran veteran(default_jvm(), {"-XX:TieredStopAtLevel=1", "-Xbatch"});
  veteran.program.converse("transfer 5000");
  veteran.attach("run.reel", {"--watch", "Veteran.ACCOUNT.balance"});
  CHECK(veteran.program.converse("transfer 1") == "-5001");
  veteran.finish_unharmed();
  const Json frame =
      stores_in(veteran.scratch / "run.reel", "Veteran.ACCOUNT.balance").at(0).at("writer").at("frames").at(0);
  CAPTURE(frame);
  CHECK(frame["class"] == "Veteran");
  CHECK((frame["line"].is_null() || frame["line"] == line_labelled("Veteran.java", "debit")));
}

TEST_CASE("attach names its recordings, and replaces one only when forced") {
  RunningVeteran veteran;
  const Scratch here;
  const auto attach_from_here = [&](const Words& options) {
    return run(heapreel({"attach", veteran.pid()}) + options, here.path());
  };
  const std::string stem = here / ("heapreel-" + veteran.pid());
  CHECK(attach_from_here({"--paused"}).out ==
        "'heapreel start " + veteran.pid() + "' will record in " + stem + ".reel\n");
  CHECK(ask({"start", veteran.pid()})["epoch"] == 0);
  CHECK(attach_from_here({}).out == "stopped its earlier recording, " + stem + ".reel\nrecording process " +
                                        veteran.pid() + " in " + stem + "-2.reel\n");

  CHECK(attach_from_here({"-o", "a, 100%% %p/"}).status == 0);
  const std::string odd = here / ("a, 100% " + veteran.pid());
  veteran.program.converse("note replaced");
  CHECK(contains(attach_from_here({"-o", "a, 100%% %p"}).err, "already holds a recording: pass --force"));
  CHECK(value_at(odd + "@0", "Veteran.note") == "early");
  CHECK(attach_from_here({"-o", "a, 100%% %p", "--force"}).status == 0);
  CHECK(value_at(odd + "@0", "Veteran.note") == "replaced");
  CHECK(contains(attach_from_here({"-o", "nowhere/run.reel"}).err, "cannot reach"));
  CHECK(contains(attach_from_here({"-o", "."}).err, "is not a heapreel recording"));
  CHECK(ask({"mark", veteran.pid(), "still"})["recording"] == true);
  veteran.finish_unharmed();
}

TEST_CASE("a JVM that was started under heapreel is attached to only once that recording is stopped") {
  const Scratch scratch;
  RunningVeteran veteran(default_jvm(), {}, heapreel({"record", "-o", scratch / "own.reel", "--"}));
  CHECK(contains(veteran.refusal_to_attach(), "is being recorded in " + scratch / "own.reel"));
  ask({"stop", veteran.pid()});
  veteran.attach("later.reel", {"--self-check"});
  veteran.finish_unharmed();
  CHECK(value_at(scratch / "own.reel", "Veteran.note") == "early");
  CHECK(value_at(veteran.scratch / "later.reel", "Veteran.note") == "last");
  check_whole(veteran.scratch / "later.reel");
}

TEST_CASE("an attached JVM that aborts saves its last state") {
  RunningVeteran veteran(default_jvm(), {"-XX:-CreateCoredumpOnCrash"}, {"prlimit", "--core=0"});
  veteran.attach("run.reel");
  veteran.program.converse("note final");
  kill(veteran.program.pid(), SIGABRT);
  CHECK_THROWS(veteran.program.read_line());
  CHECK(veteran.program.finish().status == 128 + SIGABRT);
  CHECK(value_at(veteran.scratch / "run.reel", "Veteran.note") == "final");
}

}  // namespace
}  // namespace heapreel::test
