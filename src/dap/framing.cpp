#include "dap/framing.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/number_text.h"

namespace heapreel::dap {
namespace {

constexpr std::string_view kLengthField = "content-length:";
constexpr std::string_view kHeaderEnd = "\r\n\r\n";
constexpr size_t kNowhere = std::string_view::npos;

size_t find_length_field(std::string_view text) {
  const auto matches = [](unsigned char given, char wanted) { return std::tolower(given) == wanted; };
  const auto found = std::search(text.begin(), text.end(), kLengthField.begin(), kLengthField.end(), matches);
  return found == text.end() ? kNowhere : found - text.begin();
}

std::string_view first_line_trimmed(std::string_view text) {
  text = text.substr(0, text.find('\r'));
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// Whether it is nothing but lines such as "Content-Type: x".
bool is_other_fields(std::string_view text) {
  return text.empty() || (text.ends_with("\r\n") && text.find(':') != kNowhere && text.find('{') == kNowhere);
}

}  // namespace

void MessageReader::reject(size_t bytes, const std::string& reason) {
  unread_.erase(0, bytes);
  is_lost_ = true;
  throw Error(reason);
}

bool MessageReader::skip_to_header() {
  const size_t field = find_length_field(unread_);
  is_lost_ = field == kNowhere;
  // The end may be the first part of a header.
  unread_.erase(0, is_lost_ ? unread_.size() - std::min(unread_.size(), kLengthField.size()) : field);
  return !is_lost_;
}

std::optional<ClientJson> MessageReader::next() {
  if (is_lost_ && !skip_to_header()) return std::nullopt;
  unread_.erase(0, unread_.find_first_not_of(" \r\n"));
  const std::string_view start = std::string_view(unread_).substr(0, kMaxHeaderSize);
  const size_t header_size = start.find(kHeaderEnd);
  if (header_size == kNowhere && start.size() < kMaxHeaderSize) return std::nullopt;
  const std::string_view header = start.substr(0, header_size);
  const size_t field = find_length_field(header);
  if (field == kNowhere || !is_other_fields(header.substr(0, field)))
    reject(0, "a message must start with a Content-Length header");
  const size_t value = field + kLengthField.size();
  if (header_size == kNowhere) reject(value, "a message's header must end with an empty line");

  const size_t body_start = header_size + kHeaderEnd.size();
  const auto size = parse_whole<uint64_t>(first_line_trimmed(header.substr(value)));
  if (!size || *size > kMaxBodySize)
    reject(value, fmt::format("Content-Length must be a number up to {}", kMaxBodySize));
  if (unread_.size() - body_start < *size) return std::nullopt;

  ClientJson message = ClientJson::parse(std::string_view(unread_).substr(body_start, *size), nullptr, false);
  // If the length was too great, the next header lies inside this body.
  if (message.is_discarded()) reject(body_start, "the message is not JSON, or its Content-Length is wrong");
  unread_.erase(0, body_start + *size);
  return message;
}

std::string framed(const Json& message) {
  const std::string body = message.dump(-1, ' ', true, Json::error_handler_t::replace);
  return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
}

}  // namespace heapreel::dap
