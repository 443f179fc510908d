#pragma once

// JVMs that were started without heapreel.

#include "support/answers.h"
#include "support/catch.h"

namespace heapreel::test {

inline const Words kAsStranger = {"setpriv", "--reuid", "54321", "--regid", "54321", "--clear-groups"};

// From JDK 21 a JVM warns on stderr of an agent that comes late.
inline Words quiet_about_agents(const Jvm& jvm, const Words& arguments) {
  return jvm.java((jvm.major >= 21 ? Words{"-XX:+EnableDynamicAgentLoading"} : Words{}) + arguments);
}

// Veteran.java, once it has answered.
struct RunningVeteran {
  explicit RunningVeteran(const Jvm& jvm = default_jvm(), const Words& flags = {}, const Words& prefix = {})
      : program(prefix + quiet_about_agents(jvm, flags + Words{"-Xmx64m", "Veteran"}), scratch.path()) {
    REQUIRE(program.converse("note early") == "noted");
  }

  std::string pid() const { return std::to_string(program.pid()); }
  Json attach(const std::string& name, const Words& options = {}) const {
    return ask(Words{"attach", pid(), "-o", scratch / name, "--interval", "0"} + options);
  }
  std::string refusal_to_attach() const { return refusal({"attach", pid(), "-o", scratch / "refused.reel"}); }
  bool has_library() const { return contains(read_file("/proc/" + pid() + "/maps"), "heapreel.so"); }

  // It has printed nothing unasked, such as its threads for a stray SIGQUIT.
  void finish_unharmed() {
    CHECK(program.converse("note last") == "noted");
    const Outcome outcome = program.finish();
    CHECK(outcome.status == 0);
    CAPTURE(outcome.out, outcome.err);
    CHECK((outcome.out + outcome.err).empty());
  }

  Scratch scratch;
  Process program;
};

}  // namespace heapreel::test
