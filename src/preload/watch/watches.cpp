#include "preload/watch/watches.h"

namespace heapreel::preload {

void Watches::adopt(std::unique_ptr<Watcher> watcher) {
  owned_ = std::move(watcher);
  const Gate::Closed closed(state_.gate());
  owned_->set_collections(closed, state_.collections().counted());
  watcher_ = owned_.get();
}

void Watches::check(const Gate::Closed& closed) {
  if (watcher() == nullptr) return;
  if (watcher()->is_broken()) state_.end(closed, "cannot put back a watched page");
  if (watcher()->need() != Watcher::Need::kNothing || conditions_.is_requested()) state_.wake_scheduler();
}

void Watches::note_class_prepared(std::string_view signature) {
  if (watcher() == nullptr || !watcher()->may_start_at(signature)) return;
  const Gate::Closed closed(state_.gate());
  tell(closed, [&](Watcher& watcher) { watcher.note_class_prepared(closed); });
}

void Watches::release(const Gate::Closed& closed, AddressRange range) {
  if (watcher() != nullptr) watcher()->note_remapping(closed, range);
  private_pages_.forget(closed, range);
  check(closed);
}

void Watches::release_all(const Gate::Closed& closed) {
  if (watcher() != nullptr) watcher()->release_all(closed);
}

}  // namespace heapreel::preload
