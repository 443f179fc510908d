// What an editor sends to `heapreel dap`: any bytes at all, and then the same as requests about a stored recording.

#include <stdexcept>

#include "dap/framing.h"
#include "dap/server.h"
#include "fuzz/target.h"

namespace heapreel::fuzz {
namespace {

std::string request_of(std::string_view command, std::string_view arguments) {
  const std::string body = R"({"seq":1,"type":"request","command":")" + std::string(command) + R"(","arguments":)" +
                           std::string(arguments) + "}";
  return "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

// How many messages the stream holds, bad ones included.
size_t count_messages(std::string_view stream, size_t piece_size) {
  dap::MessageReader reader;
  size_t count = 0;
  for (size_t at = 0; at < stream.size(); at += piece_size) {
    reader.add(stream.substr(at, piece_size));
    for (bool has_more = true; has_more; count += has_more ? 1 : 0)
      attempt([&] { has_more = reader.next().has_value(); });
  }
  return count;
}

}  // namespace

void test_one(std::string_view input) {
  if (count_messages(input, 1 + input.size() % 7) != count_messages(input, input.size() + 1))
    throw std::logic_error("the messages depend on how the bytes arrive");

  size_t responses = 0;
  dap::Server server([&](std::string_view bytes) {
    dap::MessageReader reader;
    reader.add(bytes);
    std::optional<dap::ClientJson> message;
    const bool is_small = bytes.size() < dap::MessageReader::kMaxBodySize;
    if (is_small && (!attempt([&] { message = reader.next(); }) || !message))
      throw std::logic_error("the server sent a malformed message");
    if (is_small && message->value("message", "").starts_with(dap::Server::kInternalError))
      throw std::logic_error(message->dump());
    if (is_small && responses == 0 && message->at("success") != true) throw std::logic_error(message->dump());
    if (!is_small || message->at("type") == "response") ++responses;
  });
  // A second launch is refused, so no input can name a file to open.
  server.receive(request_of("launch", R"({"recording":")" HEAPREEL_SAMPLE_RECORDING R"("})"));
  size_t requests = 1;
  // Each line is a command, a space and the arguments, which spares the fuzzer from getting lengths right.
  for (std::string_view rest = input; !rest.empty() && !server.is_disconnected() && requests < 12; ++requests) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const size_t space = std::min(line.find(' '), line.size());
    server.receive(request_of(line.substr(0, space), line.substr(space)));
  }
  if (responses < requests) throw std::logic_error("a request got no response");
  server.receive(input);
}

}  // namespace heapreel::fuzz
