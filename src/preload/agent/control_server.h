#pragma once

#include <optional>

#include "base/function_ref.h"
#include "protocol/control_page.h"

namespace heapreel::preload {

// The recorder's end of the control page. It must live as long as the process.
class ControlServer {
 public:
  // Returns the state that it cut, or nothing if there was nothing to do. Throws Error to refuse.
  using Obey = FunctionRef<std::optional<uint64_t>(protocol::ControlVerb, const std::string& argument)>;

  // Where the system refuses a memfd, no client can reach the page. If `required`, that throws Error.
  explicit ControlServer(bool required);

  // Posted for each request. Others may post it too.
  sem_t& wake() const { return page_->wake; }

  // Answers the request that is waiting, if one is.
  void serve(Obey obey) const;

 private:
  protocol::ControlPage* page_;
};

}  // namespace heapreel::preload
