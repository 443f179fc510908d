#pragma once

#include "dap/arguments.h"
#include "dap/expressions.h"
#include "dap/sources.h"

namespace heapreel::dap {

// Answers the requests that look at the current stop. Each gives its response's body, or throws Error.
class Inspector {
 public:
  explicit Inspector(const std::vector<std::string>& source_folders) : sources_(source_folders) {}

  // If it throws, the last stop stands.
  void show(Stop stop, uint64_t preferred_thread);

  const Stop& stop() const { return stop_; }
  const ShownThread& focus() const { return threads_.focus(); }
  const Sources& sources() const { return sources_; }

  Json threads() const;
  Json stack_trace(const Arguments& request, int line_base, int column_base);
  Json scopes(const Arguments& request);
  Json variables(const Arguments& request);
  // `remark` gets what the bare result leaves unsaid.
  Json evaluate(const Arguments& request, std::string& remark);
  Json exception_info(const Arguments& request) const;
  Json data_breakpoint_info(const Arguments& request);

 private:
  std::optional<FramePlace> frame_of(const Arguments& request);

  Sources sources_;
  Stop stop_;
  ThreadList threads_;
  Handles<FramePlace> frames_{"frameId"};
  Variables variables_;
};

}  // namespace heapreel::dap
