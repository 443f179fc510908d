#pragma once

// The protocol's messages as bytes: a Content-Length header, an empty line, and JSON.

#include <optional>

#include "report/json.h"

namespace heapreel::dap {

using Json = report::Json;
// A client chooses the keys of what it sends, and report::Json takes quadratic time for many.
using ClientJson = nlohmann::json;

// Splits a stream into messages. After a bad one it goes on at the next header.
class MessageReader {
 public:
  static constexpr size_t kMaxHeaderSize = 1024;
  static constexpr size_t kMaxBodySize = 4 << 20;

  void add(std::string_view bytes) { unread_ += bytes; }
  // Nothing until more bytes come. Throws Error for a bad message, which it has then passed over.
  std::optional<ClientJson> next();

 private:
  bool skip_to_header();
  [[noreturn]] void reject(size_t bytes, const std::string& reason);

  std::string unread_;
  bool is_lost_ = false;  // What is unread may be the rest of a bad message.
};

std::string framed(const Json& message);

}  // namespace heapreel::dap
