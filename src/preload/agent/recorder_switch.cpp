#include "preload/agent/recorder_switch.h"

#include "preload/agent/marking.h"
#include "preload/agent/reel_binding.h"
#include "preload/agent/tracing.h"
#include "preload/agent/vm_events.h"
#include "preload/agent/vm_setup.h"
#include "preload/late/late_entry.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using protocol::ControlReply;
using protocol::ControlVerb;
using protocol::RecorderOptions;

// The state from which on the probes that were added to a running recording are all in place.
constexpr const char* kTraceMark = "trace";

}  // namespace

RecorderSwitch::RecorderSwitch(JavaVM* java, JNIEnv* env, std::unique_ptr<const hotspot::Vm> vm, Wake& wake)
    : java_(java), env_(env), vm_(std::move(vm)), residence_(*vm_, wake) {}

void RecorderSwitch::record_from_start(const RecorderOptions& options) {
  open_recording(options, false);
  if (!options.paused) start(Wait::kNo);
}

void RecorderSwitch::open_recording(const RecorderOptions& options, bool is_attached) {
  const std::string jdk = java_version(env_);
  residence_.conditions.forget();
  state_.start_clock();
  recorder_ = std::make_unique<Recorder>(residence_, options, jdk, is_attached);
  options_ = options;
  is_attached_ = is_attached;
  has_started_ = false;
}

void RecorderSwitch::close_recording() {
  if (!recorder_->is_saved()) throw Error("the file system of its last recording does not answer");
  set_running(false);
  set_withdrawn(true);
  recorder_.reset();
  residence_.mark_rules.forget();
  if (sampler_) sampler_->forget_samples(env_);
}

ControlReply RecorderSwitch::attach(const RecorderOptions& options) {
  check_foreign_calls(*vm_);
  ControlReply reply;
  if (state_.is_recording()) {
    if (!is_attached_) {
      throw Error("it was started under heapreel, and is being recorded in " + recorder_->path() +
                  ": add to that with 'heapreel start', or run 'heapreel stop' first");
    }
    stop();
    reply.stopped_recording = recorder_->path();
  }
  try {
    if (recorder_) close_recording();
    open_recording(options, true);
    reply.recording = recorder_->path();
    if (!options.paused) reply.epoch = require_state(start(Wait::kUntilDone));
  } catch (const Error& error) {
    if (reply.stopped_recording.empty()) throw;
    throw Error(error.what() + ("; its earlier recording, " + reply.stopped_recording + ", was stopped"));
  }
  return reply;
}

std::optional<uint64_t> RecorderSwitch::start(Wait wait, const RecorderOptions& more) {
  const bool is_first_in_vm = jvmti_ == nullptr;
  if (is_first_in_vm) jvmti_ = connect_to_vm(java_, env_, residence_);
  // From here on the VM tells of a class that would change the answer.
  check_foreign_calls(*vm_);
  set_withdrawn(false);
  if (!std::exchange(has_started_, true)) add_first_probes();
  add_probes(more);
  set_running(true);
  const std::optional<uint64_t> epoch = recorder_->requests().start(env_, wait);
  // Only now, so that a call that failed just before the binding has had time to say so.
  if (is_first_in_vm) revive_loaded_reels(jvmti_, env_);
  return epoch;
}

std::optional<uint64_t> RecorderSwitch::stop() {
  const std::optional<uint64_t> epoch = recorder_->requests().stop(Wait::kUntilDone);
  if (state_.is_recording()) return epoch;
  set_running(false);
  // A JVM that was started under heapreel keeps its probes, so that a call that spans the gap is traced after it.
  if (is_attached_) set_withdrawn(true);
  return epoch;
}

void RecorderSwitch::add_first_probes() {
  const auto do_without_on_error = [&](FunctionRef<void()> add) {
    try {
      add();
    } catch (const Error& error) {
      warning_ = std::string(error.what()) + "; recording goes on without";
      complain({warning_});
    }
  };
  do_without_on_error([&] { add_marks(env_, residence_, options_, may_discard_code(options_)); });
  do_without_on_error([&] { add_traces(env_, residence_, *recorder_, options_); });
  if (!options_.allocations) return;
  do_without_on_error([&] {
    if (!sampler_) sampler_.emplace(java_, *vm_, recorder_->thread_key(), state_);
    recorder_->save_allocations(sampler_->table());
  });
}

// Says whether any was new.
bool RecorderSwitch::add_probes(const RecorderOptions& more) {
  const bool has_new_watches = recorder_->add_watches(more);
  const bool has_new_marks = add_marks(env_, residence_, more, may_discard_code(more));
  return add_traces(env_, residence_, *recorder_, more) || has_new_marks || has_new_watches;
}

// A service that has been running for long keeps its compiled code, unless a trace is about to cost it that anyway.
bool RecorderSwitch::may_discard_code(const RecorderOptions& options) const {
  const auto needs_trace = [](const std::string& text) { return !protocol::MarkCondition::parse(text).needs_watch; };
  return !is_attached_ || !options.traces.empty() || std::ranges::any_of(options.mark_whens, needs_trace);
}

void RecorderSwitch::set_running(bool is_running) {
  if (jvmti_ != nullptr) set_following_collections(jvmti_, is_running);
  if (sampler_) sampler_->set_running(is_running && options_.allocations);
}

void RecorderSwitch::set_withdrawn(bool is_withdrawn) {
  set_hooks_withdrawn(env_, is_withdrawn);
  set_probes_withdrawn(env_, *recorder_, is_withdrawn);
}

void RecorderSwitch::keep_time() {
  if (!recorder_) return residence_.wake.sleep_until(EpochClock::kNever);
  if (is_attached_ && state_.has_ended() && !state_.ending().failure().empty()) {
    set_running(false);
    set_withdrawn(true);
  }
  recorder_->scheduler().keep_time(env_);
  serve_tracing(env_, residence_, *recorder_);
}

ControlReply RecorderSwitch::obey(ControlVerb verb, const std::string& argument) {
  warning_.clear();
  ControlReply reply;
  if (verb != ControlVerb::kAttach) require_recorder();
  if (verb == ControlVerb::kAttach) {
    reply = attach(RecorderOptions::parse(argument));
  } else if (verb == ControlVerb::kStart) {
    const auto more = RecorderOptions::parse(argument);
    if (!state_.is_recording()) {
      reply.epoch = require_state(start(Wait::kUntilDone, more));
    } else if (add_probes(more)) {
      reply.epoch = require_state(recorder_->requests().mark(kTraceMark, Wait::kUntilDone));
    }
  } else if (verb == ControlVerb::kStop) {
    if (state_.is_recording()) reply.epoch = require_state(stop());
  } else if (verb == ControlVerb::kMark) {
    if (!state_.is_recording()) throw Error("its recorder is paused: run 'heapreel start' first");
    reply.epoch = require_state(recorder_->requests().mark(argument, Wait::kUntilDone));
  } else {
    throw Error("its recorder does not know this command");
  }
  reply.warning = warning_;
  return reply;
}

void RecorderSwitch::require_recorder() {
  if (!recorder_) throw Error("it is not being recorded: run 'heapreel attach' first");
  if (!state_.has_ended()) return;
  const std::string failure = state_.ending().failure();
  throw Error(failure.empty() ? "it is exiting" : "its recording stopped for good: " + failure);
}

uint64_t RecorderSwitch::require_state(std::optional<uint64_t> epoch) {
  if (epoch) return *epoch;
  require_recorder();
  throw Error(std::string("the state was lost, as its snapshot failed; the recorder is now ") +
              (state_.is_recording() ? "running" : "paused"));
}

}  // namespace heapreel::preload
