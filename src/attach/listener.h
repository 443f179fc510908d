#pragma once

#include "attach/target.h"

namespace heapreel::attach {

// HotSpot's attach listener, which jcmd uses too. All of it throws Refusal.
class Listener {
 public:
  // Starts it if need be, by SIGQUIT, but only in a JVM that catches that.
  explicit Listener(const Target& target);

  // Gives the output of one of jcmd's commands.
  std::string run(const std::string& command) const;
  // Both are for the JVM, and may have 1,024 bytes.
  void load_agent(const std::string& library, const std::string& argument) const;

 private:
  Descriptor connect() const;
  void check_can_start() const;
  void start() const;
  std::string converse(std::initializer_list<std::string_view> words) const;

  const Target& target_;
  const protocol::Process& process_ = target_.process();
  Descriptor temporary_folder_;
};

struct ListenerReply {
  bool is_success = false;
  std::string text;
};

ListenerReply parse_reply(const std::string& reply);
// Why an agent did not load, or nothing.
std::optional<std::string> failure_to_load(const ListenerReply& reply);

}  // namespace heapreel::attach
