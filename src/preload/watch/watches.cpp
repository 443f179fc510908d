#include "preload/watch/watches.h"

namespace heapreel::preload {

void Watches::check(const Gate::Closed& closed) {
  if (!watcher_) return;
  if (watcher_->is_broken()) state_.end(closed, "cannot put back a watched page");
  if (watcher_->need() != Watcher::Need::kNothing || conditions_.is_requested()) state_.wake_scheduler();
}

void Watches::note_class_prepared(std::string_view signature) {
  if (!watcher_ || !watcher_->may_start_at(signature)) return;
  const Gate::Closed closed(state_.gate());
  tell(closed, [&](Watcher& watcher) { watcher.note_class_prepared(closed); });
}

void Watches::release(const Gate::Closed& closed, AddressRange range) {
  if (watcher_) watcher_->note_remapping(closed, range);
  check(closed);
}

void Watches::release_all(const Gate::Closed& closed) {
  if (watcher_) watcher_->release_all(closed);
}

}  // namespace heapreel::preload
