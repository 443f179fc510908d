#include "preload/pages/recording_state.h"

#include <pthread.h>

#include "base/clock.h"
#include "preload/pages/complain.h"
#include "snapshot/fork_exclusion.h"

namespace heapreel::preload {

RecordingState::RecordingState(const hotspot::HeapSurvey& heap, PageProtection& protection, sem_t& wake)
    : protection_(protection), wake_(wake), start_ns_(now_ns()), collections_(heap) {}

void RecordingState::install(PageHolder& holder) {
  holder_ = &holder;
  installed_heap_ = heap();
  installed_ = this;
  using snapshot::ForkExclusion;
  pthread_atfork(ForkExclusion::before_fork, ForkExclusion::after_fork_in_parent, [] {
    ForkExclusion::after_fork_in_child();
    installed()->leave_in_forked_program();
  });
}

// The child of the program's own fork() records nothing, and would share trapped pages with its parent.
void RecordingState::leave_in_forked_program() {
  gate_.reset();
  ended_ = true;
  const Gate::Closed closed(gate_);
  holder_->release_all(closed);
}

void RecordingState::end(const Gate::Closed& closed, std::string_view why) {
  if (ended_.exchange(true)) return;
  holder_->release_all(closed);
  protection_.open_all(closed);
  if (why.empty()) return;
  ending_.write(format::Ending::Kind::kFailed, why);
  complain({"recording stopped: ", why});
}

void RecordingState::attempt(FunctionRef<void()> work) {
  try {
    if (!ended_) work();
  } catch (const std::exception& error) {
    const Gate::Closed closed(gate_);
    end(closed, error.what());
  }
}

void RecordingState::remap(AddressRange range, FunctionRef<bool()> map) {
  const Gate::Closed closed(gate_);
  holder_->release(closed, range);
  if (map()) protection_.forget(closed, range);
}

}  // namespace heapreel::preload
