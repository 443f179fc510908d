#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>

#include "sql/market.h"
#include "support/catch.h"

namespace heapreel::test {
namespace {

// Gives a first row at once, and never a second.
std::string endless_query(const std::string& first_value) {
  return "with recursive n(i) as (values (0) union all select i + 1 from n) select " + first_value +
         " as word from n where i = 0";
}

// A command with a terminal of its own, as a user has.
class Terminal {
 public:
  explicit Terminal(const Words& command) : screen_(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    if (grantpt(screen_.get()) != 0 || unlockpt(screen_.get()) != 0) throw std::runtime_error("no terminal");
    // Until some process has the other end open, reading this one fails.
    keeper_ = Descriptor(open(ptsname(screen_.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    // The first terminal that a session's leader opens is the one whose Ctrl-C it gets.
    process_.emplace(Words{"setsid", "sh", "-c", R"(exec "$@" <>"$0" >&0 2>&0)", ptsname(screen_.get())} + command);
  }

  void type(const std::string& keys) const {
    REQUIRE(write(screen_.get(), keys.data(), keys.size()) == std::ssize(keys));
  }

  // Reads up to the end of `text`. Throws if the command ends first.
  void await(const std::string& text) {
    while (!contains(unread_, text)) {
      std::array<char, 4096> buffer{};
      const ssize_t size = read(screen_.get(), buffer.data(), buffer.size());
      if (size <= 0) throw std::runtime_error("the terminal never showed " + text + ", but:\n" + unread_);
      unread_.append(buffer.data(), size);
      keeper_ = Descriptor();
    }
    unread_.erase(0, unread_.find(text) + text.size());
  }

  // libedit draws the prompt and then waits, so keys and signals come too early until the process sleeps in a read.
  void await_prompt(const std::string& prompt = "sql> ") {
    await(prompt);
    while (!contains(read_file(fmt::format("/proc/{}/stat", process_->pid())), ") S ")) sched_yield();
  }

  int finish() { return process_->finish().status; }

 private:
  Descriptor screen_;
  Descriptor keeper_;
  std::optional<Process> process_;
  std::string unread_;
};

TEST_CASE("the SQL prompt edits lines, keeps a history, and outlives errors and Ctrl-C") {
  const Market market;
  const Words command = Words{"env", "TERM=xterm", "EDITRC=/dev/null", "XDG_STATE_HOME=" + market.scratch / "state"} +
                        heapreel({"sql", market.at(3), "--csv"});
  Terminal terminal(command);
  const auto enter = [&](const std::string& keys, const std::string& answer) {
    terminal.await_prompt();
    terminal.type(keys);
    terminal.await(answer);
  };
  enter("select count(*) * 1000\r", "\n");
  terminal.await_prompt("...> ");
  terminal.type("from \"Market.Customer\";\r");
  terminal.await("12000");
  enter("select * from state;\r", "did you mean states");
  enter(".help\r", "entries(address)");
  enter(endless_query("'beg' || 'un'") + ";\r", "begun");
  terminal.type("\x03");
  terminal.await("interrupted");
  enter("half a line", "half a line");
  terminal.await_prompt("");
  terminal.type("\x03");
  // Ctrl-A goes to the start of the line.
  enter("elect 6 * 707;\x01s\r", "4242");
  enter("\x04", "\n");
  CHECK(terminal.finish() == 0);

  Terminal later(command);
  later.await_prompt();
  later.type("\x1b[A\r");
  later.await("4242");
  later.await_prompt();
  later.type(".quit\r");
  CHECK(later.finish() == 0);
  CHECK(std::filesystem::status(market.scratch / "state/heapreel/sql_history").permissions() ==
        (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
}

TEST_CASE("Ctrl-C ends an SQL query, and a script ends at its first error") {
  const Market market;
  // The row is long enough to push the headings out of stdout's buffer.
  Process query(heapreel({"sql", market.at(3), "--csv", endless_query("hex(zeroblob(5000))")}));
  CHECK(query.read_line() == "word");
  kill(query.pid(), SIGINT);
  CHECK(query.finish().status == 128 + SIGINT);

  Process script(heapreel({"sql", market.at(3), "--csv"}));
  script.write_line("select ';' as a; -- a comment;\nselect\n 2 as b; select c; select 4;");
  const Outcome outcome = script.finish();
  CHECK(outcome.status == 2);
  CHECK(outcome.out == "a\n\";\"\nb\n2\n");
  CHECK(contains(outcome.err, "no such column: c"));
}

}  // namespace
}  // namespace heapreel::test
