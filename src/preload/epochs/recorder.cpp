#include "preload/epochs/recorder.h"

#include "base/clock.h"
#include "preload/epochs/output_directory.h"
#include "preload/interpose/signal_chain.h"

namespace heapreel::preload {
namespace {

format::Run describe_run(const hotspot::Vm& vm, const protocol::RecorderOptions& options, const std::string& jdk) {
  return {.recorder_version = HEAPREEL_VERSION,
          .start_unix_ns = now_ns(CLOCK_REALTIME),
          .jdk = jdk,
          .collector = vm.heap.collector(),
          .heap = vm.heap.reserved(),
          .interval_ns = static_cast<uint64_t>(options.interval.count()),
          .exact = options.exact,
          .self_check = options.self_check,
          .at_gc = options.at_gc,
          .overhead_ppm = options.overhead_ppm};
}

}  // namespace

Recorder::Recorder(const hotspot::Vm& vm, const protocol::RecorderOptions& options, const std::string& jdk, sem_t& wake)
    : vm_(vm),
      options_(options),
      wake_(wake),
      state_(vm.heap, protection_, wake),
      scheduler_(vm.heap, options.at_gc, wake, state_, used_, watches_, faults_, pauses_, saver_, clock_, cutter_,
                 queue_, logs_.tracer) {
  directory_ = create_recording(options, describe_run(vm, options, jdk), vm.layout);
  state_.ending().keep_in(*directory_);
  clock_.note_collection(state_.start_ns());
  state_.install(watches_);
  send_faults_to(faults_);
}

AllocationSampler& Recorder::sample_allocations(JavaVM* java) {
  logs_.allocations = &sampler_.emplace(java, vm_, logger_, state_.start_ns()).table();
  return *sampler_;
}

std::unique_ptr<Watcher> Recorder::make_watcher() {
  if (options_.watches.empty()) return nullptr;
  for (const std::string& text : options_.mark_whens) conditions_.add(text, 0);
  return std::make_unique<Watcher>(vm_, objects_, options_.watches, conditions_, protection_, dirty_, logs_.watches,
                                   state_.start_ns());
}

}  // namespace heapreel::preload
