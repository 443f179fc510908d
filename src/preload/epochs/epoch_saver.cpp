#include "preload/epochs/epoch_saver.h"

#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using format::Cause;
using Outcome = snapshot::Snapshotter::Outcome;

bool is_requested(Cause cause) {
  return cause == Cause::kStart || cause == Cause::kStop || cause == Cause::kMark;
}

std::string notice_of_loss(Cause cause, const std::string* mark) {
  if (mark != nullptr) return "the state at mark '" + *mark + "' was lost";
  return cause == Cause::kExit || cause == Cause::kCrash ? std::string("the state at ") + name_of(cause) + " was lost"
                                                         : "";
}

}  // namespace

bool EpochSaver::collect_child(const Lock& /*lock*/, Wait wait) {
  waiting_for_child_ = wait == Wait::kUntilDone;
  const Outcome outcome = snapshotter_.collect(wait);
  waiting_for_child_ = false;
  if (outcome == Outcome::kCommitted) {
    logs_.drop_committed();
    uncommitted_ = {};
    budget_.note_saved(snapshotter_.last_committed());
    if (is_requested(last_cause_)) requested_epoch_ = snapshotter_.epochs() - 1;
  }
  if (outcome == Outcome::kLost) {
    last_cause_ = Cause::kClock;
    if (!notice_if_lost_.empty()) complain({notice_if_lost_});
  }
  return outcome != Outcome::kBusy;
}

const PageBitmap& EpochSaver::fork_child(const Lock& /*lock*/, const snapshot::Job& job) {
  const Cause cause = job.entry.cause;
  notice_if_lost_ = notice_of_loss(cause, job.mark);
  const bool forked = snapshotter_.fork_child(job);
  last_cause_ = forked ? cause : Cause::kClock;
  if (is_requested(cause)) requested_epoch_.reset();
  if (!forked && !notice_if_lost_.empty()) complain({notice_if_lost_, ": cannot fork"});
  return snapshotter_.forked();
}

}  // namespace heapreel::preload
