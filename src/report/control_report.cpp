#include "report/control_report.h"

#include <fmt/format.h>

#include "report/json.h"

namespace heapreel::report {
namespace {

void print_warning(const std::string& warning) {
  if (!warning.empty()) fmt::print(stderr, "heapreel: {}\n", printable(warning));
}

}  // namespace

void print_attachment(int pid, const attach::Attachment& attachment, Style style) {
  print_warning(attachment.warning);
  const auto& stopped = attachment.stopped_recording;
  if (style == Style::kJson) {
    return print_json({{"pid", pid},
                       {"recording", attachment.epoch.has_value()},
                       {"epoch", attachment.epoch ? Json(*attachment.epoch) : Json()},
                       {"path", attachment.recording.string()},
                       {"stopped_path", stopped ? Json(stopped->string()) : Json()}});
  }
  if (stopped) fmt::print("stopped its earlier recording, {}\n", printable(stopped->string()));
  if (attachment.lasts_only_with_jvm)
    fmt::print("the recording is in the JVM's own files, and this name for it ends with the JVM\n");
  const std::string path = printable(attachment.recording.string());
  if (attachment.epoch) return fmt::print("recording process {} in {}\n", pid, path);
  fmt::print("'heapreel start {}' will record in {}\n", pid, path);
}

void print_command_result(int pid, protocol::ControlVerb verb, bool adds_probes, const protocol::ControlReply& reply,
                          Style style) {
  print_warning(reply.warning);
  const std::optional<uint64_t> epoch = reply.epoch;
  const bool recording = verb != protocol::ControlVerb::kStop;
  if (style == Style::kJson) {
    return print_json({{"pid", pid}, {"recording", recording}, {"epoch", epoch ? Json(*epoch) : Json()}});
  }
  if (adds_probes && !epoch) return fmt::print("process {} has those traces, watches and marks already\n", pid);
  if (adds_probes)
    return fmt::print("added to process {} from epoch {}; 'heapreel info' says what matched\n", pid, *epoch);
  if (!epoch) return fmt::print("process {} is already {}\n", pid, recording ? "being recorded" : "paused");
  const char* const done = verb == protocol::ControlVerb::kMark ? "marked"
                           : recording                          ? "started recording"
                                                                : "stopped recording";
  fmt::print("{} process {} at epoch {}\n", done, pid, *epoch);
}

}  // namespace heapreel::report
