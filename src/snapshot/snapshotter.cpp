#include "snapshot/snapshotter.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "base/clock.h"
#include "format/write/epoch_writer.h"
#include "memory/live_memory.h"
#include "snapshot/fork_exclusion.h"

namespace heapreel::snapshot {
namespace {

constexpr uint32_t kMaxOversizedCuts = 10;
constexpr uint64_t kFewestPagesToOutlastRelease = 512;

// A shortage on the machine, or a server that does not answer.
bool may_pass(int error) {
  return error == ENFILE || error == EMFILE || error == ENOMEM || error == EAGAIN || error == EINTR || error == EIO ||
         error == ETIMEDOUT || error == EHOSTDOWN;
}

void advise(AddressRange range, int advice) {
  // Failing to withhold a range only makes the fork dearer, and undoing it joins mappings, which cannot fail.
  if (!range.empty()) madvise(memory::as_pointer(range.begin), range.size(), advice);
}

// No exit signal, so the program's SIGCHLD handler and its wait() never meet the child. No atfork handlers either.
pid_t fork_unnoticed() {
  const uint64_t all = ~uint64_t{0};
  uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0));
  if (child != 0) syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof before);
  return child;
}

}  // namespace

Snapshotter::Snapshotter(const hotspot::Vm& vm, const hotspot::LiveObjects& objects, LeftOut& left_out,
                         const std::optional<format::HeldDirectory>& directory, uint64_t max_size)
    : vm_(vm), objects_(objects), left_out_(left_out), directory_(directory), plan_(max_size) {}

// A fork pays for every page in a page table's span, and makes the next write to each of them fault.
void Snapshotter::copy_scattered_pages(const PageBitmap& shared) {
  constexpr uint64_t kSpan = 2 << 20;
  constexpr uint64_t kMostPagesInSpan = 128;
  forked_.assign(candidates_);
  std::span<char> room = shared_.copies.as<char>();
  for (Address begin = heap_.begin; begin < heap_.end; begin += kSpan) {
    const AddressRange span{begin, std::min(begin + kSpan, heap_.end)};
    const uint64_t pages = candidates_.count(span);
    if (pages == 0) continue;
    const bool whole = pages <= kMostPagesInSpan && (pages + kMaxSharedPages) * kPageSize <= room.size();
    const auto copied = [&](size_t index) { return candidates_(index) & (whole ? ~uint64_t{0} : shared(index)); };
    candidates_.for_each_run(copied, span, [&](AddressRange run) {
      std::memcpy(room.data(), memory::as_pointer(run.begin), run.size());
      room = room.subspan(run.size());
      forked_.clear(run);
    });
  }
}

void Snapshotter::withhold_unneeded_memory() const {
  // Copying a short stretch of page table is cheaper than two more mappings, and those are limited.
  const uint64_t shortest = std::max<uint64_t>(1 << 20, heap_.size() / 2048);
  forked_.for_each_run([&](size_t index) { return ~forked_(index); }, heap_,
                       [&](AddressRange unneeded) {
                         if (unneeded.size() >= shortest) advise(unneeded, MADV_DONTFORK);
                       });
  for (const AddressRange table : side_tables_) advise(table, MADV_DONTFORK);
}

uint64_t Snapshotter::choose_pages(const PageBitmap& used, const PageBitmap& unchanged,
                                   std::span<const AddressRange> newborn) {
  left_out_.renew(shared_.saved);
  candidates_.assign([&](size_t index) { return used(index) & ~(unchanged(index) & shared_.saved(index)); });
  // A filler may reach into a page that was never written.
  for (const AddressRange range : newborn) candidates_.set({range.begin.page_floor(), range.end.page_ceiling()});
  if (plan_.needs_base(candidates_.count())) {
    shared_.saved.clear(heap_);
    candidates_.assign(used);
  }
  return candidates_.count();
}

bool Snapshotter::fork_child(Job job) {
  plan_.plan(job.entry);
  shared_.messages().pause_end_ns = 0;
  shared_.messages().committed = false;
  shared_.messages().has_released_memory = false;
  if (!job.newborn.empty()) left_out_.expect_additions();

  // The next cut makes up for a lost one, but not for a mark.
  const bool releases_memory = release_is_safe_ && job.entry.cause == format::Cause::kClock && !job.program_waits &&
                               candidates_.count() >= kFewestPagesToOutlastRelease;
  copy_scattered_pages(*job.shared);
  // What is withheld would be missing from the program's own child too.
  const ForkExclusion exclusion;
  if (exclusion.holds()) withhold_unneeded_memory();
  const pid_t child = fork_unnoticed();
  if (child == 0) {
    run_child({vm_, objects_, job, candidates_, forked_, shared_, left_out_, *directory_, workspace_.as<char>(),
               plan_.max_size(), releases_memory});
  }
  const int fork_error = errno;
  advise(heap_, MADV_DOFORK);
  for (const AddressRange table : side_tables_) advise(table, MADV_DOFORK);

  shared_.messages().progress_ns = now_ns();
  child_ = std::max(child, 0);
  if (child < 0) lose_cut(std::string("cannot fork: ") + std::strerror(fork_error));
  return child > 0;
}

void Snapshotter::note_pause_end() {
  shared_.messages().pause_end_ns = now_ns();
}

void Snapshotter::lose_cut(std::string why) {
  shared_.saved.assign([&](size_t index) { return shared_.saved(index) & ~candidates_(index); });
  plan_.note_lost();
  cause_of_loss_ = std::move(why);
}

void Snapshotter::note_failure(int error) {
  if (error == 0) return lose_cut("the process that saves a snapshot was killed");
  if (error == ENOENT) throw Error("the recording was deleted");
  if (error == format::kForeignIndex) throw Error("something else changed the recording's index");
  if (error == format::Ring::kNoRoom) {
    plan_.start_new_segment();
    lose_cut("a state needs more than half of max-size");
    if (++oversized_cuts_ == kMaxOversizedCuts) throw Error(cause_of_loss_ + ", ten times in a row");
    return;
  }
  lose_cut(std::string("cannot write the recording: ") + std::strerror(error));
  if (!may_pass(error)) throw Error(cause_of_loss_);
}

void Snapshotter::kill_child() {
  const std::lock_guard lock(reaping_);
  if (const pid_t child = child_; child != 0) kill(child, SIGKILL);
}

Snapshotter::Outcome Snapshotter::collect() {
  if (child_ == 0) return Outcome::kIdle;
  int status = 0;
  {
    const std::lock_guard lock(reaping_);
    if (waitpid(child_, &status, __WCLONE | WNOHANG) == 0) return Outcome::kBusy;
    child_ = 0;
  }
  // The message decides, not the status: a child can be killed just after its commit.
  if (!shared_.messages().committed) {
    // Perhaps another library's wrapper around a system call needed that memory.
    if (shared_.messages().has_released_memory && !WIFEXITED(status)) release_is_safe_ = false;
    note_failure(WIFEXITED(status) ? WEXITSTATUS(status) : 0);
    return Outcome::kLost;
  }
  last_committed_ = shared_.messages().entry;
  plan_.note_committed(last_committed_);
  oversized_cuts_ = 0;
  return Outcome::kCommitted;
}

}  // namespace heapreel::snapshot
