// Marks that the program does not ask for.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

Outcome record_mishap(const Jvm& jvm, const std::string& reel, const Words& options, const Words& lines,
                      const Words& flags = {}) {
  Process program(jvm.record(
      reel, Words{"--interval", "0"} + options,
      flags + Words{"-Xmx32m", "-XX:+UnlockDiagnosticVMOptions", "-XX:+BytecodeVerificationLocal", "Mishap"}));
  for (const std::string& line : lines) program.write_line(line);
  return program.finish();
}

Json marked_thread(const std::string& state) {
  return item_with(ask({"threads", state}), "marked", true);
}

Json frame_in(const Json& frames, const std::string& method) {
  return item_with(frames, "method", method);
}

TEST_CASE("a mark is cut where an exception is made, with its callers' locals") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Outcome outcome =
      record_mishap(jvm, reel,
                    {"--mark-on-throw", "IllegalStateException", "--mark-on-throw", "Mishap.Refused", "--mark-on-throw",
                     "java/lang/NullPointerException", "--trace", "Mishap.Order.total"},
                    {"refuse 7", "refuse 8", "null", "refuse 9"});
  CHECK(outcome.out == "ready\n1\n2\n3\n4\n");
  CHECK(outcome.err.empty());
  CHECK(all_marks(reel) == Words(4, "throw"));

  const std::string second = reel + "@mark:throw#2";
  const Json thread = marked_thread(second);
  CHECK(thread.at("name") == "main");
  CHECK(thread.at("exception").at("type") == "Mishap$Refused");
  CHECK(thread.at("exception").at("message") == "order 8");
  const Json thrower = frame_in(thread.at("frames"), "pay");
  CHECK(thrower.at("line") == line_labelled("Mishap.java", "refusal"));
  CHECK(item_with(thrower.at("locals"), "name", "cents").at("value") == 9);
  CHECK(value_at(second, "total") == 8);
  CHECK(value_at(second, "exception.detailMessage") == "order 8");
  CHECK(value_at(reel + "@mark:throw", "total") == 9);

  // The innermost `order` is the constructor's int.
  const std::string order = "thread[\"main\"][" +
                            std::to_string(std::ranges::find(thread["frames"], thrower) - thread["frames"].begin()) +
                            "].order";
  CHECK(value_at(second, order + ".total") == 8);
  const Json stores = ask({"history", second, order + ".total"});
  CHECK(item_with(stores, "value", 8).at("writer").at("frames")[0].at("line") == line_labelled("Mishap.java", "total"));
  CHECK(item_with(stores, "value", 9).is_null());
  CHECK(contains(refusal({"history", second, "cents"}), "only the heap has a history"));
  CHECK(contains(refusal({"get", second, "thread[\"main\"].cent"}), "did you mean cents"));
  CHECK(contains(refusal({"get", second, "thread[\"mane\"].cents"}), "no such thread"));

  const Json implicit = marked_thread(reel + "@mark:throw#3");
  CHECK(implicit.at("exception").at("type") == "java.lang.NullPointerException");
  CHECK(frame_in(implicit.at("frames"), "obey").at("line") == line_labelled("Mishap.java", "null"));
}

TEST_CASE("a mark is cut once for each call of a method, and is named as typed") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Outcome outcome = record_mishap(jvm, reel,
                                        {"--mark-at", "Mishap.drain", "--mark-at", "Mishap.Order::compareTo",
                                         "--mark-at", "Mishap.drane", "--mark-on-throw", "Refuzed"},
                                        {"drain 5", "compare", "drain 3", "refuse 1"});
  CHECK(outcome.out == "ready\n5\n5\n8\n9\n");
  CHECK(all_marks(reel) == Words{"Mishap.drain", "Mishap.Order::compareTo", "Mishap.drain"});
  CHECK(marked_thread(reel + "@mark:Mishap.drain").at("frames")[0].at("method") == "drain");
  CHECK(value_at(reel + "@mark:Mishap.drain#1", "left") == 5);
  CHECK(value_at(reel + "@mark:Mishap.drain#2", "left") == 3);
  CHECK(contains(refusal({"get", reel + "@mark:Mishap.drain#3", "left"}), "it has 2 called 'Mishap.drain'"));
  CHECK(contains(outcome.err, "did you mean Mishap.drain?"));
  CHECK(contains(outcome.err, "did you mean Mishap$Refused?"));
  CHECK(item_with(ask({"info", reel}).at("mark_at"), "method", "Mishap.drane").at("matched") == false);
}

TEST_CASE("an exception that ends a thread gets a mark, with its stored trace") {
  const Jvm jvm = GENERATE(from_range(all_jvms()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Outcome outcome = record_mishap(jvm, reel, {}, {"worker 1", "overflow", "main"});
  CHECK(outcome.status == 1);
  CHECK(outcome.out == "ready\n1\n2\n");
  CHECK(all_marks(reel) == Words(3, "uncaught"));
  CHECK(marked_thread(reel + "@mark:uncaught#1").at("name") == "worker-1");
  CHECK(marked_thread(reel + "@mark:uncaught#2").at("exception").at("type") == "java.lang.StackOverflowError");

  const Json exception = marked_thread(reel + "@mark:uncaught").at("exception");
  std::string printed =
      "Exception in thread \"main\" java.lang.RuntimeException: " + exception.at("message").get<std::string>() + "\n";
  for (const Json& frame : exception.at("frames"))
    printed +=
        "\tat Mishap." + frame.at("method").get<std::string>() + "(Mishap.java:" + frame.at("line").dump() + ")\n";
  CHECK(outcome.err.starts_with(printed + "Caused by: java.lang.ArithmeticException: the cause\n"));
  CHECK(exception.at("cause").at("message") == "the cause");
}

TEST_CASE("a virtual thread's exception gets both its marks") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  if (jvm.major < 21) return;
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  CHECK(record_mishap(jvm, reel, {"--mark-on-throw", "ArithmeticException"}, {"virtual"}).status == 0);
  CHECK(all_marks(reel) == Words{"throw", "uncaught"});
  CHECK(value_at(reel + "@mark:throw", "why") == "in a virtual thread");
  const Json thread = marked_thread(reel + "@mark:uncaught");
  CHECK(thread.at("virtual") == true);
  CHECK(thread.at("exception").at("message") == "in a virtual thread");
}

TEST_CASE("marks in a storm are skipped and counted, and silence no other kind") {
  constexpr uint64_t kThrows = 200'000;
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  const Outcome outcome =
      record_mishap(default_jvm(), reel, {"--mark-on-throw", "Mishap$Refused", "--mark-at", "Mishap.drain"},
                    {"storm " + std::to_string(kThrows), "drain 1", "worker 1"});
  CHECK(outcome.status == 0);
  const Words marks = all_marks(reel);
  const Json info = ask({"info", reel});
  const uint64_t cut = std::ranges::count(marks, "throw");
  CHECK(cut >= 20);
  CHECK(cut <= 21 + info.at("duration_s").get<double>());
  CHECK(cut + info.at("mark_on_throw")[0].at("skipped_marks").get<uint64_t>() == kThrows);
  CHECK(Words(marks.end() - 2, marks.end()) == Words{"Mishap.drain", "uncaught"});
}

TEST_CASE("marks can be added to a JVM that is running") {
  const Jvm jvm = GENERATE(from_range(each_jdk()));
  CAPTURE(jvm);
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  Process program(jvm.record(reel, {"--interval", "0", "--paused"}, {"-Xmx32m", "Mishap"}));
  const std::string pid = std::to_string(program.pid());
  REQUIRE(program.read_line() == "ready");
  program.converse("storm 20000");
  ask({"start", pid, "--mark-on-throw", "Mishap$Refused"});
  program.converse("refuse 4");
  ask({"start", pid, "--mark-at", "Mishap.pay"});
  program.converse("refuse 5");
  program.converse("worker 2");
  CHECK(program.finish().err.empty());
  CHECK(all_marks(reel) == Words{"throw", "trace", "Mishap.pay", "throw", "uncaught"});
  CHECK(value_at(reel + "@mark:throw#1", "exception.order") == 4);
}

TEST_CASE("times are taken in several units, and as info prints them") {
  const Scratch scratch;
  const std::string reel = scratch / "run.reel";
  record_mishap(default_jvm(), reel, {"--mark-at", "Mishap.drain"}, {"drain 1", "drain 2"});
  const Json epoch = ask({"epochs", reel})[2];
  const auto milliseconds = std::to_string(std::lround(epoch.at("time_s").get<double>() * 1000));
  for (const std::string& time :
       {milliseconds + "ms", "0m" + epoch.at("time_s").dump() + "s", "0h0m0s" + milliseconds + "ms"})
    CHECK(value_at((reel + "@").append(time), "left") == 2);
  const std::string started = ask({"info", reel}).at("started");
  for (const std::string& time : {started, started.substr(0, 19)})
    CHECK(contains(refusal({"get", (reel + "@").append(time), "Mishap.turns"}), "does not start with a loaded class"));
  CHECK(contains(refusal({"get", reel + "@2001-01-01T00:00Z", "left"}), "before its first"));
  CHECK(contains(refusal({"get", reel + "@2h", "left"}), "it ends at"));
  for (const char* time : {"1s1m", "m", "1m30", "2001-01-01", "2001-01-01T10:00+"})
    CHECK(contains(refusal({"get", (reel + "@").append(time), "left"}), "bad time"));
}

}  // namespace
}  // namespace heapreel::test
