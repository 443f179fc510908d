#include "dap/server.h"

#include "dap/session.h"
#include "report/text.h"

namespace heapreel::dap {

class Server::Connection {
 public:
  explicit Connection(std::function<void(std::string_view)> send) : send_(std::move(send)) {}

  void receive(std::string_view bytes) {
    reader_.add(bytes);
    while (!is_disconnected() && answer_next()) {
      for (Session::Event& event : session_.take_events())
        send({{"type", "event"}, {"event", event.name}, {"body", std::move(event.body)}});
    }
  }

  bool is_disconnected() const { return session_.is_disconnected(); }

 private:
  // False if no whole message has come.
  bool answer_next() {
    // A message that is too broken to have a number or a command is answered without.
    Json response = {{"type", "response"}, {"request_seq", 0}, {"command", ""}, {"success", true}};
    try {
      const std::optional<ClientJson> message = reader_.next();
      if (!message) return false;
      const Arguments request(*message, "a message");
      response["request_seq"] = request.number("seq");
      const std::string command = request.text("command");
      response["command"] = command;
      if (request.text("type") != "request") throw Error("'type' must be request");
      response["body"] = session_.answer(command, request.object("arguments"));
    } catch (const Error& error) {
      fail(response, error.what());
    } catch (const std::exception& error) {
      fail(response, std::string(kInternalError) + error.what());
    }
    send(std::move(response));
    return true;
  }

  static void fail(Json& response, const std::string& reason) {
    response["success"] = false;
    response["message"] = report::printable(reason);
    response["body"] = Json::object();
  }

  void send(Json message) {
    message["seq"] = ++last_sent_;
    send_(framed(message));
  }

  std::function<void(std::string_view)> send_;
  MessageReader reader_;
  Session session_;
  uint64_t last_sent_ = 0;
};

Server::Server(std::function<void(std::string_view)> send)
    : connection_(std::make_unique<Connection>(std::move(send))) {}

Server::~Server() = default;

void Server::receive(std::string_view bytes) {
  connection_->receive(bytes);
}

bool Server::is_disconnected() const {
  return connection_->is_disconnected();
}

}  // namespace heapreel::dap
