// libc's syscall(), which needs the same care as the function that libc has for each call. The rules of
// scratch_memory.h hold here too.

#include "preload/interpose/syscall_interposer.h"

#include <linux/aio_abi.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <sys/utsname.h>

#include <cerrno>
#include <optional>

#include "base/linux_abi.h"
#include "preload/interpose/kernel_outputs.h"
#include "preload/interpose/signal_chain.h"
#include "preload/interpose/signal_masks.h"

namespace heapreel::preload {
namespace {

using Syscall = long (*)(long, void*, void*, void*, void*, void*, void*);
using SyscallArguments = std::array<void*, 6>;
// How many bytes the kernel may write at each argument. Any other may be a number that only looks like an address.
using OutputSizes = std::array<size_t, 6>;

size_t as_size(const void* argument) {
  return Address::of(argument).value;
}

// The upper half of an int's register holds anything.
int as_int(const void* argument) {
  return static_cast<int>(as_size(argument));
}

size_t as_count(const void* argument) {
  return static_cast<uint32_t>(as_size(argument));
}

OutputSizes output_sizes(long number, const SyscallArguments& given) {
  constexpr size_t kInt = sizeof(int);
  constexpr size_t kTime = sizeof(timespec);
  constexpr size_t kLargestName = 256;
  const auto size = [&](size_t index) { return as_size(given[index]); };
  const auto count = [&](size_t index) { return as_count(given[index]); };
  const size_t file_set = (count(0) + 63) / 64 * 8;
  // clang-format off
  switch (number) {
    case SYS_msgrcv: return {0, sizeof(long) + size(2)};
    case SYS_mq_timedreceive: return {0, size(2), 0, kInt};
    case SYS_sendfile: return {0, 0, sizeof(off_t)};
    case SYS_splice: case SYS_copy_file_range: return {0, sizeof(off_t), 0, sizeof(off_t)};
    case SYS_io_getevents: case SYS_io_pgetevents: return {0, 0, 0, size(2) * sizeof(io_event)};

    case SYS_sendmmsg: return {0, count(2) * sizeof(mmsghdr)};
    case SYS_socketpair: return {0, 0, 0, 2 * kInt};
    case SYS_pipe: case SYS_pipe2: return {2 * kInt};

    case SYS_poll: return {count(1) * sizeof(pollfd)};
    case SYS_ppoll: return {count(1) * sizeof(pollfd), 0, kTime};
    case SYS_select: case SYS_pselect6: return {0, file_set, file_set, file_set, kTime};
    case SYS_epoll_wait: case SYS_epoll_pwait: case SYS_epoll_pwait2: return {0, count(2) * sizeof(epoll_event)};
    case SYS_wait4: return {0, kInt, 0, sizeof(rusage)};
    case SYS_waitid: return {0, 0, sizeof(siginfo_t), 0, sizeof(rusage)};
    case SYS_rt_sigtimedwait: return {0, sizeof(siginfo_t)};
    case SYS_nanosleep: return {0, kTime};
    case SYS_clock_nanosleep: return {0, 0, 0, kTime};

    case SYS_stat: case SYS_lstat: case SYS_fstat: return {0, sizeof(struct stat)};
    case SYS_newfstatat: return {0, 0, sizeof(struct stat)};
    case SYS_statx: return {0, 0, 0, 0, sizeof(ExtendedStatus)};
    case SYS_statfs: case SYS_fstatfs: return {0, sizeof(struct statfs)};
    case SYS_getcwd: return {size(1)};
    case SYS_readlink: return {0, count(2)};
    case SYS_readlinkat: return {0, 0, count(3)};
    case SYS_getxattr: case SYS_lgetxattr: case SYS_fgetxattr: return {0, 0, size(3)};
    case SYS_listxattr: case SYS_llistxattr: case SYS_flistxattr: return {0, size(2)};
    case SYS_fcntl: return {0, 0, size_written_by_fcntl(as_int(given[1]))};
    case SYS_name_to_handle_at: return {0, 0, kLargestName, sizeof(uint64_t)};

    case SYS_clock_gettime: case SYS_clock_getres: case SYS_sched_rr_get_interval: return {0, kTime};
    case SYS_gettimeofday: return {sizeof(timeval), sizeof(struct timezone)};
    case SYS_time: return {sizeof(time_t)};
    case SYS_times: return {sizeof(tms)};
    case SYS_adjtimex: return {sizeof(timex)};
    case SYS_getitimer: case SYS_timer_gettime: case SYS_timerfd_gettime: return {0, 2 * kTime};
    case SYS_setitimer: return {0, 0, 2 * kTime};
    case SYS_timer_settime: case SYS_timerfd_settime: return {0, 0, 0, 2 * kTime};
    case SYS_getrusage: return {0, sizeof(rusage)};
    case SYS_getrlimit: return {0, sizeof(rlimit)};
    case SYS_prlimit64: return {0, 0, 0, sizeof(rlimit)};
    case SYS_getgroups: return {0, count(0) * sizeof(gid_t)};
    case SYS_getresuid: case SYS_getresgid: return {kInt, kInt, kInt};
    case SYS_capget: return {sizeof(__user_cap_header_struct), 2 * sizeof(__user_cap_data_struct)};
    case SYS_getcpu: return {kInt, kInt};
    case SYS_sched_getaffinity: return {0, 0, count(1)};
    case SYS_sched_getparam: return {0, kInt};
    case SYS_sched_getattr: return {0, count(2)};
    case SYS_get_mempolicy: return {kInt, (size(2) + 63) / 64 * 8};
    case SYS_move_pages: return {0, 0, 0, 0, size(1) * kInt};
    case SYS_mincore: return {0, 0, size(1) / kPageSize + 1};
    case SYS_sysinfo: return {sizeof(struct sysinfo)};
    case SYS_uname: return {sizeof(utsname)};
    default: return {};
  }
  // clang-format on
}

long call_with_outputs(Syscall next, long number, const SyscallArguments& given) {
  const auto [a, b, c, d, e, f] = given;
  const auto length = [](void* argument) { return static_cast<socklen_t*>(argument); };
  switch (number) {
    case SYS_read:
    case SYS_pread64:
      return call(next, number, a, Filled{b, as_size(c)}, c, d, e, f);
    case SYS_getdents:
    case SYS_getdents64:
      return call(next, number, a, Filled{b, as_count(c)}, c, d, e, f);
    case SYS_getrandom:
      return call(next, number, Filled{a, as_size(b)}, b, c, d, e, f);
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_process_vm_readv:
      return call(next, number, a, Scattered{static_cast<iovec*>(b), as_count(c)}, c, d, e, f);
    case SYS_recvfrom:
      return call(next, number, a, Filled{b, as_size(c), as_int(d)}, c, d, Measured{e, length(f)}, Changed(length(f)));
    case SYS_recvmsg:
      return call(next, number, a, Message{static_cast<msghdr*>(b), as_int(c)}, c, d, e, f);
    case SYS_recvmmsg:
      return call(next, number, a, Messages{static_cast<mmsghdr*>(b), as_count(c), as_int(d)}, c, d,
                  Changed(e, sizeof(timespec)), f);
    case SYS_accept:
    case SYS_accept4:
    case SYS_getsockname:
    case SYS_getpeername:
      return call(next, number, a, Measured{b, length(c)}, Changed(length(c)), d, e, f);
    case SYS_getsockopt:
      return call(next, number, a, b, c, Measured{d, length(e)}, Changed(length(e)), f);
    case SYS_ioctl:
      return call(next, number, a, b, Controlled{c, as_count(b)}, d, e, f);
    default:
      const OutputSizes sizes = output_sizes(number, given);
      return call(next, number, Changed(a, sizes[0]), Changed(b, sizes[1]), Changed(c, sizes[2]), Changed(d, sizes[3]),
                  Changed(e, sizes[4]), f);
  }
}

bool needs_care(long number, bool names_heap) {
  switch (number) {
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_process_vm_readv:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigaction:
    case SYS_pselect6:
      return true;
    case SYS_clone:
    case SYS_clone3:
    case SYS_vfork:
    case SYS_rt_sigreturn:
      // These return on another stack, or twice, so no frame of ours may be in the way.
      return false;
    default:
      return names_heap || mask_argument(number);
  }
}

[[gnu::noinline]] long call_with_care(long number, void* a, void* b, void* c, void* d, void* e, void* f);

// Only one thread at a time asks.
SyscallArguments prepared_call;

long note_prepared_call(long /*number*/, void* a, void* b, void* c, void* d, void* e, void* f) {
  prepared_call = {a, b, c, d, e, f};
  return -1;
}

// For allocators, which call from inside dlsym before there is a next definition to be had.
long call_kernel(long number, void* a, void* b, void* c, void* d, void* e, void* f) {
  const long result = raw_syscall(number, a, b, c, d, reinterpret_cast<long>(e), reinterpret_cast<long>(f));
  if (result >= 0 || result < -4095) return result;
  errno = static_cast<int>(-result);
  return -1;
}

}  // namespace

std::optional<size_t> mask_argument(long number) {
  if (number == SYS_rt_sigsuspend) return 0;
  if (number == SYS_ppoll) return 3;
  return number == SYS_epoll_pwait || number == SYS_epoll_pwait2 ? std::optional<size_t>(4) : std::nullopt;
}

// The call is prepared as ever, but never made. An output that reaches the heap has then been given a stand-in.
bool call_writes_to_heap(long number, const std::array<void*, 6>& arguments) {
  call_with_outputs(note_prepared_call, number, arguments);
  return prepared_call != arguments;
}

// On x86-64 a variadic function takes its integers and pointers as any other does.
HEAPREEL_INTERPOSE(long, syscall, (long number, void* a, void* b, void* c, void* d, void* e, void* f)) {
  const auto next = reinterpret_cast<Syscall>(entry_syscall.hidden.load(std::memory_order_relaxed));
  if (next == nullptr) return call_kernel(number, a, b, c, d, e, f);
  const bool names_heap =
      is_in_heap(a) || is_in_heap(b) || is_in_heap(c) || is_in_heap(d) || is_in_heap(e) || is_in_heap(f);
  return (needs_care(number, names_heap) ? call_with_care : next)(number, a, b, c, d, e, f);
}

namespace {

long call_with_care(long number, void* a, void* b, void* c, void* d, void* e, void* f) {
  const Syscall next = HEAPREEL_NEXT(syscall);
  if (number == SYS_rt_sigaction && as_int(a) == SIGSEGV && as_size(d) == sizeof(SignalBits) &&
      exchange_fault_action(static_cast<KernelAction*>(b), static_cast<KernelAction*>(c))) {
    return 0;
  }
  SyscallArguments given = {a, b, c, d, e, f};
  const std::optional<size_t> mask_at = mask_argument(number);
  // pselect6 has no room for two more arguments, and takes them behind a pointer.
  std::array<const void*, 2> mask_and_size = {mask_at ? given[*mask_at] : nullptr};
  if (number == SYS_pselect6 && f != nullptr) {
    std::memcpy(mask_and_size.data(), f, sizeof mask_and_size);
    given[5] = mask_and_size.data();
  }
  const DeliverableMask mask(static_cast<const sigset_t*>(mask_and_size[0]));
  mask_and_size[0] = mask.get();
  if (mask_at) given[*mask_at] = const_cast<sigset_t*>(mask.get());

  const long result = call_with_outputs(next, number, given);
  // Only afterwards, as unwinders make these calls to learn whether an address is bad.
  if (result == 0 && number == SYS_rt_sigprocmask) {
    follow_raw_mask_change(as_int(a), static_cast<SignalBits*>(b), static_cast<SignalBits*>(c));
  }
  if (result == 0 && number == SYS_rt_sigaction && b != nullptr) keep_faults_deliverable_in_handler(as_int(a));
  return result;
}

}  // namespace
}  // namespace heapreel::preload
