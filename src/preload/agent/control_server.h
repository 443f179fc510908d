#pragma once

#include "base/function_ref.h"
#include "protocol/control_page.h"

namespace heapreel::preload {

// The recorder's end of the control page.
class ControlServer {
 public:
  // Throws Error to refuse.
  using Obey = FunctionRef<protocol::ControlReply(protocol::ControlVerb, const std::string& argument)>;

  // Where the system refuses a memfd, no client can reach the page. If `required`, that throws Error.
  explicit ControlServer(bool required);
  ControlServer(const ControlServer&) = delete;
  ~ControlServer();

  // Posted for each request. Others may post it too.
  Wake& wake() const { return page_->wake; }

  // Answers the request that is waiting, if one is.
  void serve(Obey obey) const;
  // No new client finds the page after this.
  void hide();

 private:
  int file_;
  protocol::ControlPage* page_;
};

}  // namespace heapreel::preload
