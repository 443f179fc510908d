#pragma once

#include "dap/breakpoints.h"
#include "dap/inspector.h"

namespace heapreel::dap {

// What each request does.
class Session {
 public:
  struct Event {
    std::string name;
    Json body;
  };

  // Gives the response's body. Throws Error.
  Json answer(const std::string& command, const Arguments& request);
  // Those that are to follow the response.
  std::vector<Event> take_events() { return std::exchange(events_, {}); }
  bool is_disconnected() const { return is_disconnected_; }

 private:
  struct Launched {
    Steps steps;
    Inspector inspector;
  };

  Launched& launched();
  Json initialize(const Arguments& request);
  Json launch(const Arguments& request);
  Json finish_configuration();
  Json set_breakpoints(Breakpoints::Kind kind, const Arguments& request);
  Json evaluate(const Arguments& request);
  Json step(const Arguments& request, Direction direction, bool by_store);
  Json run(const Arguments& request, Direction direction);

  Stop stop_at_end(Direction direction, const std::string& note);
  void move_to(Stop stop, const Arguments& request, const char* reason, const std::vector<uint64_t>& hit_ids = {});
  void announce(const char* reason, const std::vector<uint64_t>& hit_ids = {});
  void print(const std::string& lines);

  std::unique_ptr<Launched> launched_;
  Breakpoints breakpoints_;
  std::vector<Event> events_;
  int line_base_ = 1;
  int column_base_ = 1;
  bool is_configured_ = false;
  bool is_disconnected_ = false;
};

}  // namespace heapreel::dap
