#pragma once

#include "preload/allocations/allocation_sampler.h"
#include "preload/epochs/recorder.h"
#include "protocol/control_page.h"

namespace heapreel::preload {

// Makes recordings, and turns them on and off, on the recorder's own thread. It must live as long as the process.
class RecorderSwitch {
 public:
  // `vm` has been checked. Throws Error.
  RecorderSwitch(JavaVM* java, JNIEnv* env, std::unique_ptr<const hotspot::Vm> vm, Wake& wake);

  // For a JVM that is starting. Returns once the first state is fixed, unless it is to begin paused. Throws Error.
  void record_from_start(const protocol::RecorderOptions& options);

  // Does the chores between commands. Returns at the latest when `wake` is posted.
  void keep_time();
  // As ControlServer::Obey.
  protocol::ControlReply obey(protocol::ControlVerb verb, const std::string& argument);

 private:
  using Wait = CutRequests::Wait;

  void open_recording(const protocol::RecorderOptions& options, bool is_attached);
  void close_recording();
  protocol::ControlReply attach(const protocol::RecorderOptions& options);
  // `more` has watches, traces and marks to add.
  std::optional<uint64_t> start(Wait wait, const protocol::RecorderOptions& more = {});
  std::optional<uint64_t> stop();
  bool add_probes(const protocol::RecorderOptions& more);
  void add_first_probes();
  bool may_discard_code(const protocol::RecorderOptions& options) const;
  void set_running(bool is_running);
  void set_withdrawn(bool is_withdrawn);
  void require_recorder();
  // Throws Error if there is none.
  uint64_t require_state(std::optional<uint64_t> epoch);

  JavaVM* java_;
  JNIEnv* env_;
  const std::unique_ptr<const hotspot::Vm> vm_;
  Residence residence_;
  RecordingState& state_ = residence_.state;
  jvmtiEnv* jvmti_ = nullptr;
  std::optional<AllocationSampler> sampler_;

  std::unique_ptr<Recorder> recorder_;
  protocol::RecorderOptions options_;
  bool is_attached_ = false;
  bool has_started_ = false;
  std::string warning_;  // For the reply to the command under way.
};

}  // namespace heapreel::preload
