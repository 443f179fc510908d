#include "snapshot/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "base/clock.h"
#include "base/descriptor_table.h"
#include "base/hash.h"
#include "format/write/epoch_writer.h"
#include "memory/live_memory.h"
#include "snapshot/compression_threads.h"
#include "snapshot/epoch_plan.h"
#include "snapshot/garbage_search.h"
#include "snapshot/loaded_libraries.h"
#include "snapshot/native_release.h"
#include "snapshot/stack_records.h"

// glibc's own sigaction, past our interposer and libjsig, both of which take locks.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* old);

namespace heapreel::snapshot {
namespace {

using format::Stream;

constexpr uint64_t kReleaseSize = 2 << 20;
constexpr size_t kHashesPerRecord = 8192;
constexpr uint64_t kFewestPagesToShare = 2048;

// Kills the child once it has made no progress for a while, even if it is stopped or its parent is gone.
class Deadline {
 public:
  explicit Deadline(Messages& messages) : messages_(messages) {
    sigevent event{.sigev_signo = SIGKILL, .sigev_notify = SIGEV_SIGNAL};
    syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer_);
    extend();
  }

  void extend() const {
    messages_.progress_ns = now_ns();
    const itimerspec time{.it_value = to_timespec(kChildDeadlineNs)};
    syscall(SYS_timer_settime, timer_, 0, &time, nullptr);
  }

 private:
  Messages& messages_;
  int timer_ = -1;
};

void on_fault(int /*signal*/, siginfo_t* /*info*/, void* context) {
  // Anything else must reach neither HotSpot's crash reporter nor a core file.
  if (!memory::LiveMemory::recover(*static_cast<ucontext_t*>(context))) kill(getpid(), SIGKILL);
}

void take_over_faults() {
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigset_t faults;
  sigemptyset(&faults);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    __sigaction(signal, &action, nullptr);
    sigaddset(&faults, signal);
  }
  syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, nullptr, _NSIG / 8);
}

// Short of memory, the kernel should end this process rather than the program.
void volunteer_for_oom_killer() {
  const int file = open("/proc/self/oom_score_adj", O_WRONLY);
  format::write_fully(file, "1000");
  close(file);
}

Descriptor find_directory(const format::HeldDirectory& held) {
  Descriptor directory = held.open_again();
  if (!directory) _exit(errno);
  // By now that number may be one of the program's sockets.
  if (directory.get() != held.number()) close(held.number());
  return directory;
}

int open_for_appending(const Descriptor& directory, const char* name, int flags) {
  const int file = openat(directory.get(), name, O_APPEND | flags, 0600);
  if (file < 0) _exit(errno);
  return file;
}

uint64_t hash_kept_words(const char* page, const PageMask& left_out) {
  if (is_empty(left_out)) return hash_page(page);
  if (is_full(left_out)) return 0;
  std::array<char, sizeof left_out + kPageSize> kept;
  char* end = std::ranges::copy(format::as_bytes(std::span(left_out)), kept.data()).out;
  for_each_masked_run(complement(left_out),
                      [&](size_t from, size_t to) { end = std::copy(page + from, page + to, end); });
  return hash({kept.data(), end});
}

void save_page(const ChildSetup& setup, Address page, const char* content, format::EpochWriter& writer) {
  const PageMask left_out = setup.left_out.has_part_of(page) ? setup.left_out.mask_of(page) : PageMask{};
  const uint64_t hash = hash_kept_words(content, left_out);
  SavedPage& known = setup.shared.pages.as<SavedPage>()[(page - setup.vm.heap.reserved().begin) / kPageSize];
  if (setup.shared.saved.test_and_set(page) && known.hash == hash) return;
  known = {hash, setup.job.entry.epoch};
  if (is_full(left_out)) return writer.add_left_out_page(page);
  writer.add_page(page, content, left_out);
}

void save_pages(const ChildSetup& setup, const Deadline& deadline, format::EpochWriter& writer) {
  PageBitmap& saved = setup.shared.saved;
  saved.assign([&](size_t index) { return saved(index) & setup.job.used->word(index); });

  Address released = setup.vm.heap.reserved().begin;
  for_each_candidate(setup, [&](Address page, const char* content) {
    if (writer.failed()) return;
    save_page(setup, page, content, writer);
    // Once the child lets go of a page, the parent writes to it without copying it.
    if (page - released < kReleaseSize) return;
    munmap(memory::as_pointer(released), page - released);
    released = page;
    deadline.extend();
  });
  munmap(memory::as_pointer(released), setup.vm.heap.reserved().end - released);
  writer.finish_pages();
}

void save_directory(const ChildSetup& setup, format::EpochWriter& writer) {
  const Address heap_start = setup.vm.heap.reserved().begin;
  const auto source_of = [&, pages = setup.shared.pages.as<SavedPage>()](Address page) {
    return pages[(page - heap_start) / kPageSize].epoch;
  };
  writer.select(Stream::kDirectory);
  std::array<char, 4096> buffer;
  format::Encoder runs(buffer.data());
  Address position = heap_start;
  setup.job.used->for_each_run([&](AddressRange used) {
    for (Address begin = used.begin, end = begin; begin < used.end; position = begin = end) {
      while (end < used.end && source_of(end) == source_of(begin)) end += kPageSize;
      runs((begin - position) / kPageSize, (end - begin) / kPageSize, setup.job.entry.epoch - source_of(begin));
      if (runs.size() + 3 * format::kMaxVarintSize <= buffer.size()) continue;
      writer.put(format::PageSources{{buffer.data(), runs.size()}});
      runs = format::Encoder(buffer.data());
    }
  });
  writer.put(format::PageSources{{buffer.data(), runs.size()}});
}

void save_layout(const Job& job, format::EpochWriter& writer) {
  writer.select(Stream::kLayout);
  for (const format::Space& space : job.spaces) writer.put(space);
  for (const format::Gap& gap : job.gaps) writer.put(gap);
  writer.select(Stream::kSelfCheck);
  for (size_t first = 0; first < job.self_check.size(); first += kHashesPerRecord) {
    const size_t count = std::min(kHashesPerRecord, job.self_check.size() - first);
    writer.put(format::PageHashes{format::as_bytes(job.self_check.subspan(first, count))});
  }
}

void save_logs(const Job& job, const Deadline& deadline, format::EpochWriter& writer) {
  for (const auto& [stream, records] :
       {std::pair(Stream::kCollections, job.collections), std::pair(Stream::kMoves, job.moves),
        std::pair(Stream::kWrites, job.writes), std::pair(Stream::kWatches, job.watches),
        std::pair(Stream::kTraceNames, job.trace_names), std::pair(Stream::kTraceStores, job.trace_stores),
        std::pair(Stream::kMarks, job.marks)}) {
    deadline.extend();
    writer.select(stream);
    writer.append(records);
    const bool has_native_frames = stream == Stream::kWrites || stream == Stream::kWatches;
    if (has_native_frames && !records.empty()) write_loaded_libraries(writer);
  }
}

uint64_t measure_pause(const ChildSetup& setup) {
  // The parent is a few system calls from the end of its pause, unless it has died.
  constexpr timespec kStep = {0, 100'000};
  for (int tries = 0; tries < 10'000 && setup.shared.messages().pause_end_ns == 0; ++tries) nanosleep(&kStep, nullptr);
  const uint64_t end = setup.shared.messages().pause_end_ns;
  return end == 0 ? 0 : end - setup.job.pause_start_ns;
}

}  // namespace

size_t child_workspace_size() {
  return compression_threads_workspace_size() + format::EpochWriter::workspace_size() + stack_records_workspace_size();
}

void run_child(const ChildSetup& setup) {
  take_over_faults();
  Messages& messages = setup.shared.messages();
  const Deadline deadline(messages);
  // Or a socket that the program closes would stay open.
  close_descriptors_except(setup.directory.number());
  prctl(PR_SET_NAME, "heapreel-save");
  volunteer_for_oom_killer();

  format::IndexEntry entry = setup.job.entry;
  const bool is_base = entry.has(format::IndexEntry::kBase);
  const Descriptor directory = find_directory(setup.directory);
  const int index = open_for_appending(directory, format::kIndexFile, O_RDWR);
  if (const int error = format::rewind_index(index, entry.epoch); error != 0) _exit(error);
  const int data = open_for_appending(directory, format::DataFileName(entry.segment).c_str(),
                                      is_base ? O_WRONLY | O_CREAT | O_TRUNC : O_WRONLY);
  format::EpochWriter writer(data, index, setup.vm.heap.reserved().begin,
                             setup.workspace.subspan(compression_threads_workspace_size()));
  writer.expect_references(setup.vm.layout.oop_base, setup.vm.layout.oop_shift);
  std::optional<format::Ring> ring;
  if (setup.max_size != 0) {
    writer.stay_within(ring.emplace(directory.get(), index, entry.segment, setup.max_size));
  } else {
    writer.spare_the_volume();
  }
  writer.show_progress(messages.progress_ns);

  writer.select(Stream::kClasses);
  setup.shared.classes.write(setup.vm.classes, entry.has(format::IndexEntry::kAllClasses), writer);
  save_layout(setup.job, writer);
  save_logs(setup.job, deadline, writer);
  save_stacks(
      setup, [&] { deadline.extend(); }, writer);
  writer.select(Stream::kAllocations);
  if (setup.job.allocations != nullptr)
    setup.job.allocations->write(entry.has(format::IndexEntry::kAllClasses), writer);
  if (setup.job.mark != nullptr) writer.add_mark(*setup.job.mark);
  leave_out_garbage(
      setup, [&] { deadline.extend(); },
      [&](AddressRange needed) {
        if (setup.releases_memory) release_native_memory(setup, needed);
      });

  // Otherwise the other cores are the program's.
  if (setup.job.program_waits && setup.candidates.count() >= kFewestPagesToShare)
    start_compression_threads(writer.chunks(), setup.workspace);
  save_pages(setup, deadline, writer);
  if (!is_base && EpochPlan::has_directory(entry.epoch)) save_directory(setup, writer);

  entry.used_pages = setup.job.used->count();
  entry.dirty_pages = setup.candidates.count();
  entry.left_out_bytes = setup.left_out.bytes();
  entry.pause_ns = measure_pause(setup);
  entry.child_cpu_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
  deadline.extend();
  const int error = writer.commit(entry);
  messages.entry = writer.committed();
  messages.committed = error == 0;
  _exit(error);
}

}  // namespace heapreel::snapshot
