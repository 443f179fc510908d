#include "preload/watch/watch_logger.h"

namespace heapreel::preload {

void WatchLogger::log_status(format::WatchStatus status, hotspot::LivePath::DeadEnd reason) {
  std::array<char, protocol::WatchPath::kMaxLength + 128> text;
  size_t size = reason.so_far.copy(text.data(), text.size());
  size += reason.why.copy(text.data() + size, text.size() - size);
  status.reason = {text.data(), size};
  log_.put(status);
}

void WatchLogger::log_change(format::WatchedChange change, std::optional<hotspot::Value> before,
                             std::optional<hotspot::Value> after) {
  if (is_full()) return;
  hotspot::LiveFields::Scratch scratch;
  std::array<char, 2 * (sizeof scratch + sizeof(format::WatchedValue))> buffer;
  format::BufferSink values(buffer);
  if (before) values.put(fields_.describe(*before, scratch));
  change.before = values.bytes();
  if (after) values.put(fields_.describe(*after, scratch));
  change.after = values.bytes().substr(change.before.size());
  log_.put(change);
}

}  // namespace heapreel::preload
