#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace heapreel::dap {

// A Debug Adapter Protocol server for one recording. A bad request gets an error, and the server goes on.
class Server {
 public:
  // Starts the message of a failure that is not the request's fault.
  static constexpr std::string_view kInternalError = "internal error: ";

  explicit Server(std::function<void(std::string_view)> send);
  ~Server();

  // Any part of the client's stream. Answers each request that it completes.
  void receive(std::string_view bytes);
  bool is_disconnected() const;

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace heapreel::dap
