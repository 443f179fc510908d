#include "preload/epochs/recorder.h"

#include "base/clock.h"
#include "preload/epochs/output_directory.h"
#include "preload/interpose/signal_chain.h"

namespace heapreel::preload {

Recorder::Recorder(Residence& residence, const protocol::RecorderOptions& options, const std::string& jdk,
                   bool is_attached)
    : residence_(residence),
      options_(options),
      scheduler_(vm_.heap, options.at_gc, residence.wake, state_, used_, watches_, faults_, pauses_, saver_, clock_,
                 cutter_, residence.queue, logs_.tracer) {
  for (const std::string& path : options.watches) watcher().add(path);
  for (const std::string& text : options.mark_whens) residence.conditions.add(text, 0);
  format::Run run = describe_run(jdk);
  run.attached = is_attached;
  directory_ = create_recording(options, run, vm_.layout);
  clock_.note_collection(state_.start_ns());
  state_.enter(watches_, *directory_);
  current_fault_handler().show(faults_);
  current_.show(*this);
}

Recorder::~Recorder() {
  current_.take_back();
  current_fault_handler().take_back();
  state_.leave();
}

format::Run Recorder::describe_run(const std::string& jdk) const {
  return {.recorder_version = HEAPREEL_VERSION,
          .start_unix_ns = now_ns(CLOCK_REALTIME),
          .jdk = jdk,
          .collector = vm_.heap.collector(),
          .heap = vm_.heap.reserved(),
          .interval_ns = static_cast<uint64_t>(options_.interval.count()),
          .exact = options_.exact,
          .self_check = options_.self_check,
          .at_gc = options_.at_gc,
          .overhead_ppm = options_.overhead_ppm};
}

Watcher& Recorder::watcher() {
  if (watches_.watcher() == nullptr) {
    watches_.adopt(std::make_unique<Watcher>(vm_, objects_, residence_.conditions, residence_.protection,
                                             residence_.dirty, residence_.private_pages, logs_.make_watch_log(),
                                             state_.start_ns()));
  }
  return *watches_.watcher();
}

bool Recorder::add_watches(const protocol::RecorderOptions& more) {
  protocol::RecorderOptions wanted = options_;
  for (const std::string& path : more.watches) wanted.add_watch(path);
  const std::span added = std::span(wanted.watches).subspan(options_.watches.size());
  if (added.empty()) return false;
  Watcher& present = watcher();
  add_watches_to_header(*directory_, added);
  for (const std::string& path : added) present.add(path);
  options_.watches = std::move(wanted.watches);
  return true;
}

bool Recorder::is_saved() {
  try {
    saver_.await_child();
    return saver_.collect_child(saver_.lock(), EpochSaver::Wait::kNo);
  } catch (const Error&) {
    return true;  // It failed, and is gone.
  }
}

}  // namespace heapreel::preload
