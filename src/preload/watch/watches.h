#pragma once

#include <memory>

#include "preload/pages/recording_state.h"
#include "preload/watch/watcher.h"

namespace heapreel::preload {

// The rest of the recorder's way to the Watcher, of which there is none if nothing is watched. Ends the recording if
// the watcher fails, and wakes the scheduler when a watch needs arming. For any thread, and safe in the handler.
class Watches final : public PageHolder {
 public:
  Watches(RecordingState& state, const MarkConditions& conditions, PrivatePages& private_pages)
      : state_(state), conditions_(conditions), private_pages_(private_pages) {}

  // At most once, on the recorder's thread.
  void adopt(std::unique_ptr<Watcher> watcher);

  // Null if nothing is watched. After any call that may release a trapped page, call check().
  Watcher* watcher() const { return watcher_; }
  void check(const Gate::Closed& closed);

  // Gives `use` the watcher, unless there is none or the recording has ended, and then checks it.
  void tell(const Gate::Closed& closed, const auto& use) {
    if (watcher() != nullptr && !state_.has_ended()) use(*watcher());
    check(closed);
  }

  Watcher::Need need() const { return watcher() != nullptr ? watcher()->need() : Watcher::Need::kNothing; }
  // After a trapped store, away from the gate.
  void await_mark() const { conditions_.await_request_taken(); }

  // Before the class's static initialiser runs. `signature` is as in "Lcom/acme/Config;".
  void note_class_prepared(std::string_view signature);

  void release(const Gate::Closed& closed, AddressRange range) override;
  void release_all(const Gate::Closed& closed) override;

 private:
  RecordingState& state_;
  const MarkConditions& conditions_;
  PrivatePages& private_pages_;
  std::unique_ptr<Watcher> owned_;
  std::atomic<Watcher*> watcher_ = nullptr;
};

}  // namespace heapreel::preload
