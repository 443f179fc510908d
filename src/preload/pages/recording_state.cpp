#include "preload/pages/recording_state.h"

#include <pthread.h>

#include "base/clock.h"
#include "preload/pages/complain.h"
#include "snapshot/fork_exclusion.h"

namespace heapreel::preload {

RecordingState::RecordingState(const hotspot::HeapSurvey& heap, PageProtection& protection, Wake& wake)
    : protection_(protection), wake_(wake), collections_(heap) {
  show_heap(protection.heap());
  installed_ = this;
  using snapshot::ForkExclusion;
  pthread_atfork(ForkExclusion::before_fork, ForkExclusion::after_fork_in_parent, [] {
    ForkExclusion::after_fork_in_child();
    installed()->leave_in_forked_program();
  });
}

void RecordingState::show_heap(AddressRange heap) {
  if (is_heap_shown_) return;
  shown_heap_ = heap;
  is_heap_shown_ = true;
}

void RecordingState::start_clock() {
  start_ns_ = now_ns();
}

void RecordingState::enter(PageHolder& holder, const format::HeldDirectory& directory) {
  ending_.keep_in(directory);
  const Gate::Closed closed(gate_);
  holder_ = &holder;
  collections_.start_over(closed);
  started_ = false;
  ended_ = false;
}

void RecordingState::leave() {
  {
    const Gate::Closed closed(gate_);
    end(closed, "");
    holder_ = nullptr;
  }
  ending_.let_go();
}

// The child of the program's own fork() records nothing, and would share trapped pages with its parent.
void RecordingState::leave_in_forked_program() {
  gate_.reset();
  ended_ = true;
  const Gate::Closed closed(gate_);
  if (holder_ != nullptr) holder_->release_all(closed);
}

void RecordingState::end(const Gate::Closed& closed, std::string_view why) {
  if (ended_.exchange(true)) return;
  holder_->release_all(closed);
  protection_.open_all(closed);
  if (why.empty()) return;
  ending_.write(format::Ending::Kind::kFailed, why);
  complain({"recording stopped: ", why});
  wake_scheduler();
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
  if (holder_ != nullptr) holder_->release(closed, range);
  if (map()) protection_.forget(closed, range);
}

bool RecordingState::open_after_fault(Address address) {
  const Gate::Passing passing(gate_);
  return protection_.guards(address) && protection_.open(protection_.window(address, 1));
}

}  // namespace heapreel::preload
