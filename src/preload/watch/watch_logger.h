#pragma once

#include "hotspot/live/live_path.h"
#include "preload/stores/write_logger.h"

namespace heapreel::preload {

// Writes Stream::kWatches. After construction it is safe in the handler. The gate must be closed.
class WatchLogger {
 public:
  // Must be constructed on a Java thread.
  WatchLogger(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, const hotspot::LiveFields& fields,
              RecordLog& log)
      : fields_(fields), log_(log), sites_(vm, objects, log) {}

  // What is left then is kept for statuses, so that the gap can be stated.
  bool is_full() const { return log_.room() < kReserve; }

  void log_status(format::WatchStatus status, hotspot::LivePath::DeadEnd reason);
  // Completes `change` with the values. Does nothing once the log is full.
  void log_change(format::WatchedChange change, std::optional<hotspot::Value> before,
                  std::optional<hotspot::Value> after);

  WriteLogger& sites() { return sites_; }

 private:
  static constexpr size_t kReserve = 2 << 20;

  const hotspot::LiveFields& fields_;
  RecordLog& log_;
  WriteLogger sites_;
};

}  // namespace heapreel::preload
