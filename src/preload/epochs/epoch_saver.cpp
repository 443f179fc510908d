#include "preload/epochs/epoch_saver.h"

#include "base/clock.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using format::Cause;
using Outcome = snapshot::Snapshotter::Outcome;

constexpr uint64_t kPatienceInPauseNs = 5'000'000'000;
// By then the child has killed itself, unless it is stuck where no signal reaches.
constexpr uint64_t kPatienceWithChildNs = snapshot::kChildDeadlineNs + 1'000'000'000;
constexpr uint64_t kShortestPollNs = 50'000;
constexpr uint64_t kLongestPollNs = 5'000'000;
constexpr uint32_t kLossesBeforeResting = 10;
constexpr uint64_t kLongestRestAfterLossNs = 60'000'000'000;

bool is_requested(Cause cause) {
  return cause == Cause::kStart || cause == Cause::kStop || cause == Cause::kMark;
}

std::string notice_of_loss(Cause cause, const std::string* mark) {
  if (mark != nullptr) return "the state at mark '" + *mark + "' was lost";
  return cause == Cause::kExit || cause == Cause::kCrash ? std::string("the state at ") + name_of(cause) + " was lost"
                                                         : "";
}

}  // namespace

void EpochSaver::update_overhead() {
  if (overhead_.is_set()) overhead_.update(OverheadBudget::Usage::now());
  if (!overhead_.take_overrun()) return;
  complain(
      {"--overhead cannot be kept: what is never given up costs more by itself, such as marks, traced stores and "
       "the state at exit"});
}

OverheadBudget& EpochSaver::overhead(const Lock& /*lock*/) {
  update_overhead();
  return overhead_;
}

bool EpochSaver::poll_child() {
  const Outcome outcome = snapshotter_.collect();
  if (outcome == Outcome::kBusy) return false;
  headroom_.end_guard();
  if (outcome == Outcome::kCommitted) {
    logs_.drop_committed();
    uncommitted_ = {};
    rest_until_ns_ = 0;
    budget_.note_saved(snapshotter_.last_committed());
    overhead_.note_saved(snapshotter_.last_committed());
    update_overhead();
    if (child_is_requested_) requested_epoch_ = snapshotter_.epochs() - 1;
  }
  if (outcome == Outcome::kLost) note_loss("");
  return true;
}

void EpochSaver::note_loss(std::string_view detail) {
  last_cause_ = Cause::kClock;
  overhead_.note_lost();
  if (!notice_if_lost_.empty()) complain({notice_if_lost_, detail});
  const uint64_t now = now_ns();
  const uint32_t losses = snapshotter_.lost_cuts();
  if (losses == 1) first_loss_ns_ = now;
  if (losses == kLossesBeforeResting)
    complain({snapshotter_.cause_of_loss(), ", ten times in a row; recording goes on once a state can be saved"});
  if (losses >= kLossesBeforeResting)
    rest_until_ns_ = now + std::min((now - first_loss_ns_) / 4, kLongestRestAfterLossNs);
}

bool EpochSaver::poll_until(uint64_t patience_ns, FunctionRef<bool()> is_over) {
  const uint64_t start = now_ns();
  while (!is_over()) {
    const uint64_t now = now_ns();
    if (now > snapshotter_.progress_ns() + patience_ns) return false;
    const timespec step = to_timespec(std::clamp((now - start) / 16, kShortestPollNs, kLongestPollNs));
    ++waiters_;
    nanosleep(&step, nullptr);
    --waiters_;
  }
  return true;
}

bool EpochSaver::collect_child(const Lock& /*lock*/, Wait wait) {
  return wait == Wait::kNo ? poll_child() : poll_until(kPatienceInPauseNs, [&] { return poll_child(); });
}

void EpochSaver::await_child() {
  // The lock is let go between looks, since a pause may need it. That may fork a later child, which is not waited for.
  std::optional<uint64_t> awaited;
  poll_until(kPatienceWithChildNs, [&] {
    const Lock held = lock();
    if (!awaited) awaited = forks_;
    return forks_ != *awaited || poll_child();
  });
}

void EpochSaver::outwait_child(const Lock& lock) {
  if (!collect_child(lock, Wait::kUntilDone)) snapshotter_.kill_child();
}

void EpochSaver::await_last_child(const Lock& /*lock*/) {
  poll_until(kPatienceWithChildNs, [&] { return poll_child(); });
}

void EpochSaver::skip_cut(const Lock& /*lock*/, Cause cause, const std::string* mark) {
  if (is_requested(cause)) {
    child_is_requested_ = false;
    requested_epoch_.reset();
  }
  const std::string notice = notice_of_loss(cause, mark);
  if (!notice.empty()) complain({notice, ": the recording's file system does not answer"});
}

const PageBitmap& EpochSaver::fork_child(const Lock& /*lock*/, const snapshot::Job& job, bool program_is_held) {
  last_cause_ = job.entry.cause;
  notice_if_lost_ = notice_of_loss(last_cause_, job.mark);
  child_is_requested_ = is_requested(last_cause_);
  if (child_is_requested_) requested_epoch_.reset();
  ++forks_;
  if (!snapshotter_.fork_child(job)) {
    note_loss(": cannot fork");
  } else if (!program_is_held) {
    headroom_.begin_guard();
  }
  return snapshotter_.forked();
}

}  // namespace heapreel::preload
