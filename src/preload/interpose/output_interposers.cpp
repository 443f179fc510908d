// libc's calls in which the kernel writes to the caller's memory, which may be a protected page of the heap.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>

#include <climits>
#include <cstdio>

#include "base/linux_abi.h"
#include "preload/interpose/kernel_outputs.h"
#include "preload/interpose/signal_masks.h"

namespace heapreel::preload {
namespace {

using Status = struct stat;
using Pair = std::array<int, 2>;

Changed file_set(void* set, int files) {
  return {set, (static_cast<size_t>(files) + 63) / 64 * 8};
}

}  // namespace

// ---- Reading

HEAPREEL_BOUNCE(ssize_t, read, (int file, void* out, size_t size), file, Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, getdents64, (int file, void* out, size_t size), file, Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, __read_chk, (int file, void* out, size_t size, size_t room), file, Filled{out, size}, size,
                room)
HEAPREEL_BOUNCE(ssize_t, pread, (int file, void* out, size_t size, off_t at), file, Filled{out, size}, size, at)
HEAPREEL_BOUNCE(ssize_t, pread64, (int file, void* out, size_t size, off_t at), file, Filled{out, size}, size, at)
HEAPREEL_BOUNCE(ssize_t, __pread_chk, (int file, void* out, size_t size, off_t at, size_t room), file,
                Filled{out, size}, size, at, room)
HEAPREEL_BOUNCE(ssize_t, __pread64_chk, (int file, void* out, size_t size, off_t at, size_t room), file,
                Filled{out, size}, size, at, room)
HEAPREEL_BOUNCE(ssize_t, readv, (int file, const iovec* parts, int count), file, Scattered{parts, size_t(count)}, count)
HEAPREEL_BOUNCE(ssize_t, preadv, (int file, const iovec* parts, int count, off_t at), file,
                Scattered{parts, size_t(count)}, count, at)
HEAPREEL_BOUNCE(ssize_t, preadv64, (int file, const iovec* parts, int count, off_t at), file,
                Scattered{parts, size_t(count)}, count, at)
HEAPREEL_BOUNCE(ssize_t, preadv2, (int file, const iovec* parts, int count, off_t at, int flags), file,
                Scattered{parts, size_t(count)}, count, at, flags)
HEAPREEL_BOUNCE(ssize_t, preadv64v2, (int file, const iovec* parts, int count, off_t at, int flags), file,
                Scattered{parts, size_t(count)}, count, at, flags)
HEAPREEL_BOUNCE(ssize_t, process_vm_readv,
                (pid_t process, const iovec* parts, size_t count, const iovec* from, size_t from_count, size_t flags),
                process, Scattered{parts, count}, count, from, from_count, flags)
HEAPREEL_BOUNCE(ssize_t, getrandom, (void* out, size_t size, unsigned flags), Filled{out, size}, size, flags)
HEAPREEL_BOUNCE(int, getentropy, (void* out, size_t size), Changed(out, size), size)
HEAPREEL_BOUNCE(int, eventfd_read, (int file, uint64_t* out), file, Changed(out))
HEAPREEL_BOUNCE(ssize_t, msgrcv, (int queue, void* out, size_t size, long type, int flags), queue,
                Changed(out, sizeof(long) + size), size, type, flags)
HEAPREEL_BOUNCE(ssize_t, sendfile, (int to, int from, off_t* at, size_t size), to, from, Changed(at), size)
HEAPREEL_BOUNCE(ssize_t, sendfile64, (int to, int from, off_t* at, size_t size), to, from, Changed(at), size)
HEAPREEL_BOUNCE(ssize_t, splice, (int from, off_t* from_at, int to, off_t* to_at, size_t size, unsigned flags), from,
                Changed(from_at), to, Changed(to_at), size, flags)
HEAPREEL_BOUNCE(ssize_t, copy_file_range, (int from, off_t* from_at, int to, off_t* to_at, size_t size, unsigned flags),
                from, Changed(from_at), to, Changed(to_at), size, flags)

// A large fread goes straight to the kernel. Reading bytes rather than items tells how much of a last item came.
#define HEAPREEL_BOUNCE_FREAD(name)                                                                                    \
  HEAPREEL_INTERPOSE(size_t, name, (void* out, size_t size, size_t count, FILE* file)) {                               \
    if (!is_in_heap(out) || size == 0 || count > SSIZE_MAX / size) return HEAPREEL_NEXT(name)(out, size, count, file); \
    return call(HEAPREEL_NEXT(name), Filled{out, size * count}, 1, size * count, file) / size;                         \
  }                                                                                                                    \
  HEAPREEL_INTERPOSE(size_t, __##name##_chk, (void* out, size_t room, size_t size, size_t count, FILE* file)) {        \
    const auto next = HEAPREEL_NEXT(__##name##_chk);                                                                   \
    if (!is_in_heap(out) || size == 0 || count > SSIZE_MAX / size) return next(out, room, size, count, file);          \
    return call(next, Filled{out, size * count}, room, 1, size * count, file) / size;                                  \
  }
HEAPREEL_BOUNCE_FREAD(fread)
HEAPREEL_BOUNCE_FREAD(fread_unlocked)

// ---- Sockets

HEAPREEL_BOUNCE(ssize_t, recv, (int file, void* out, size_t size, int flags), file, Filled{out, size, flags}, size,
                flags)
HEAPREEL_BOUNCE(ssize_t, __recv_chk, (int file, void* out, size_t size, size_t room, int flags), file,
                Filled{out, size, flags}, size, room, flags)
HEAPREEL_BOUNCE(ssize_t, recvfrom, (int file, void* out, size_t size, int flags, void* from, socklen_t* length), file,
                Filled{out, size, flags}, size, flags, Measured{from, length}, Changed(length))
HEAPREEL_BOUNCE(ssize_t, __recvfrom_chk,
                (int file, void* out, size_t size, size_t room, int flags, void* from, socklen_t* length), file,
                Filled{out, size, flags}, size, room, flags, Measured{from, length}, Changed(length))
HEAPREEL_BOUNCE(ssize_t, recvmsg, (int file, msghdr* header, int flags), file, Message{header, flags}, flags)
HEAPREEL_BOUNCE(int, recvmmsg, (int file, mmsghdr* headers, unsigned count, int flags, timespec* timeout), file,
                Messages{headers, count, flags}, count, flags, Changed(timeout))
HEAPREEL_BOUNCE(int, sendmmsg, (int file, mmsghdr* headers, unsigned count, int flags), file,
                Changed(headers, count * sizeof *headers), count, flags)
HEAPREEL_BOUNCE(int, accept, (int file, void* out, socklen_t* length), file, Measured{out, length}, Changed(length))
HEAPREEL_BOUNCE(int, getsockname, (int file, void* out, socklen_t* length), file, Measured{out, length},
                Changed(length))
HEAPREEL_BOUNCE(int, getpeername, (int file, void* out, socklen_t* length), file, Measured{out, length},
                Changed(length))
HEAPREEL_BOUNCE(int, accept4, (int file, void* out, socklen_t* length, int flags), file, Measured{out, length},
                Changed(length), flags)
HEAPREEL_BOUNCE(int, getsockopt, (int file, int level, int option, void* out, socklen_t* length), file, level, option,
                Measured{out, length}, Changed(length))
HEAPREEL_BOUNCE(int, socketpair, (int domain, int type, int protocol, Pair* out), domain, type, protocol, Changed(out))
HEAPREEL_BOUNCE(int, pipe, (Pair * out), Changed(out))
HEAPREEL_BOUNCE(int, pipe2, (Pair * out, int flags), Changed(out), flags)

// ---- Waiting

HEAPREEL_BOUNCE(int, poll, (pollfd * files, nfds_t count, int timeout), Changed(files, count * sizeof *files), count,
                timeout)
HEAPREEL_BOUNCE(int, __poll_chk, (pollfd * files, nfds_t count, int timeout, size_t room),
                Changed(files, count * sizeof *files), count, timeout, room)
HEAPREEL_BOUNCE(int, ppoll, (pollfd * files, nfds_t count, const timespec* timeout, const sigset_t* mask),
                Changed(files, count * sizeof *files), count, timeout, DeliverableMask(mask).get())
HEAPREEL_BOUNCE(int, __ppoll_chk,
                (pollfd * files, nfds_t count, const timespec* timeout, const sigset_t* mask, size_t room),
                Changed(files, count * sizeof *files), count, timeout, DeliverableMask(mask).get(), room)
HEAPREEL_BOUNCE(int, select, (int count, void* in, void* out, void* urgent, timeval* timeout), count,
                file_set(in, count), file_set(out, count), file_set(urgent, count), Changed(timeout))
HEAPREEL_BOUNCE(int, pselect,
                (int count, void* in, void* out, void* urgent, const timespec* timeout, const sigset_t* mask), count,
                file_set(in, count), file_set(out, count), file_set(urgent, count), timeout,
                DeliverableMask(mask).get())
HEAPREEL_BOUNCE(int, epoll_wait, (int file, epoll_event* out, int count, int timeout), file,
                Changed(out, count * sizeof *out), count, timeout)
HEAPREEL_BOUNCE(int, epoll_pwait, (int file, epoll_event* out, int count, int timeout, const sigset_t* mask), file,
                Changed(out, count * sizeof *out), count, timeout, DeliverableMask(mask).get())
HEAPREEL_BOUNCE(int, epoll_pwait2,
                (int file, epoll_event* out, int count, const timespec* timeout, const sigset_t* mask), file,
                Changed(out, count * sizeof *out), count, timeout, DeliverableMask(mask).get())
HEAPREEL_BOUNCE(pid_t, wait, (int* status), Changed(status))
HEAPREEL_BOUNCE(pid_t, waitpid, (pid_t child, int* status, int flags), child, Changed(status), flags)
HEAPREEL_BOUNCE(pid_t, wait3, (int* status, int flags, rusage* usage), Changed(status), flags, Changed(usage))
HEAPREEL_BOUNCE(pid_t, wait4, (pid_t child, int* status, int flags, rusage* usage), child, Changed(status), flags,
                Changed(usage))
HEAPREEL_BOUNCE(int, waitid, (int kind, id_t child, siginfo_t* out, int flags), kind, child, Changed(out), flags)
HEAPREEL_BOUNCE(int, nanosleep, (const timespec* time, timespec* left), time, Changed(left))
HEAPREEL_BOUNCE(int, clock_nanosleep, (clockid_t clock, int flags, const timespec* time, timespec* left), clock, flags,
                time, Changed(left))

// ---- Files

HEAPREEL_BOUNCE(int, stat, (const char* path, Status* out), path, Changed(out))
HEAPREEL_BOUNCE(int, stat64, (const char* path, Status* out), path, Changed(out))
HEAPREEL_BOUNCE(int, lstat, (const char* path, Status* out), path, Changed(out))
HEAPREEL_BOUNCE(int, lstat64, (const char* path, Status* out), path, Changed(out))
HEAPREEL_BOUNCE(int, fstat, (int file, Status* out), file, Changed(out))
HEAPREEL_BOUNCE(int, fstat64, (int file, Status* out), file, Changed(out))
HEAPREEL_BOUNCE(int, fstatat, (int folder, const char* path, Status* out, int flags), folder, path, Changed(out), flags)
HEAPREEL_BOUNCE(int, fstatat64, (int folder, const char* path, Status* out, int flags), folder, path, Changed(out),
                flags)
HEAPREEL_BOUNCE(int, statx, (int folder, const char* path, int flags, unsigned wanted, ExtendedStatus* out), folder,
                path, flags, wanted, Changed(out))
HEAPREEL_BOUNCE(int, statfs, (const char* path, struct statfs* out), path, Changed(out))
HEAPREEL_BOUNCE(int, statfs64, (const char* path, struct statfs* out), path, Changed(out))
HEAPREEL_BOUNCE(int, fstatfs, (int file, struct statfs* out), file, Changed(out))
HEAPREEL_BOUNCE(int, fstatfs64, (int file, struct statfs* out), file, Changed(out))
HEAPREEL_BOUNCE(ssize_t, readlink, (const char* path, char* out, size_t size), path, Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, __readlink_chk, (const char* path, char* out, size_t size, size_t room), path,
                Filled{out, size}, size, room)
HEAPREEL_BOUNCE(ssize_t, readlinkat, (int folder, const char* path, char* out, size_t size), folder, path,
                Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, __readlinkat_chk, (int folder, const char* path, char* out, size_t size, size_t room), folder,
                path, Filled{out, size}, size, room)
HEAPREEL_BOUNCE(ssize_t, getxattr, (const char* path, const char* key, void* out, size_t size), path, key,
                Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, lgetxattr, (const char* path, const char* key, void* out, size_t size), path, key,
                Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, fgetxattr, (int file, const char* key, void* out, size_t size), file, key, Filled{out, size},
                size)
HEAPREEL_BOUNCE(ssize_t, listxattr, (const char* path, char* out, size_t size), path, Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, llistxattr, (const char* path, char* out, size_t size), path, Filled{out, size}, size)
HEAPREEL_BOUNCE(ssize_t, flistxattr, (int file, char* out, size_t size), file, Filled{out, size}, size)
HEAPREEL_BOUNCE(int, ttyname_r, (int file, char* out, size_t size), file, Changed(out, size), size)

// On x86-64 a variadic function takes its integers and pointers as any other does.
HEAPREEL_BOUNCE(int, ioctl, (int file, unsigned long request, void* argument), file, request,
                Controlled{argument, request})
HEAPREEL_BOUNCE(int, fcntl, (int file, int command, void* argument), file, command,
                Changed(argument, size_written_by_fcntl(command)))
HEAPREEL_BOUNCE(int, fcntl64, (int file, int command, void* argument), file, command,
                Changed(argument, size_written_by_fcntl(command)))

HEAPREEL_INTERPOSE(char*, getcwd, (char* out, size_t size)) {
  char* const path = call(HEAPREEL_NEXT(getcwd), Changed(out, size), size);
  return path != nullptr && out != nullptr ? out : path;
}

HEAPREEL_INTERPOSE(char*, __getcwd_chk, (char* out, size_t size, size_t room)) {
  char* const path = call(HEAPREEL_NEXT(__getcwd_chk), Changed(out, size), size, room);
  return path != nullptr && out != nullptr ? out : path;
}

// What the stat family compiles to against glibc 2.32 and older, as most published JNI libraries are.
#define HEAPREEL_BOUNCE_OLD(name, version, parameters, ...)    \
  HEAPREEL_INTERPOSE_VERSION(int, name, version, parameters) { \
    return call(HEAPREEL_NEXT(name), __VA_ARGS__);             \
  }
HEAPREEL_BOUNCE_OLD(__xstat, "GLIBC_2.2.5", (int layout, const char* path, Status* out), layout, path, Changed(out))
HEAPREEL_BOUNCE_OLD(__xstat64, "GLIBC_2.2.5", (int layout, const char* path, Status* out), layout, path, Changed(out))
HEAPREEL_BOUNCE_OLD(__lxstat, "GLIBC_2.2.5", (int layout, const char* path, Status* out), layout, path, Changed(out))
HEAPREEL_BOUNCE_OLD(__lxstat64, "GLIBC_2.2.5", (int layout, const char* path, Status* out), layout, path, Changed(out))
HEAPREEL_BOUNCE_OLD(__fxstat, "GLIBC_2.2.5", (int layout, int file, Status* out), layout, file, Changed(out))
HEAPREEL_BOUNCE_OLD(__fxstat64, "GLIBC_2.2.5", (int layout, int file, Status* out), layout, file, Changed(out))
HEAPREEL_BOUNCE_OLD(__fxstatat, "GLIBC_2.4", (int layout, int folder, const char* path, Status* out, int flags), layout,
                    folder, path, Changed(out), flags)
HEAPREEL_BOUNCE_OLD(__fxstatat64, "GLIBC_2.4", (int layout, int folder, const char* path, Status* out, int flags),
                    layout, folder, path, Changed(out), flags)

// ---- The process and the machine

HEAPREEL_BOUNCE(int, clock_gettime, (clockid_t clock, timespec* out), clock, Changed(out))
HEAPREEL_BOUNCE(int, clock_getres, (clockid_t clock, timespec* out), clock, Changed(out))
HEAPREEL_BOUNCE(int, gettimeofday, (timeval * out, struct timezone* zone), Changed(out), Changed(zone))
HEAPREEL_BOUNCE(clock_t, times, (tms * out), Changed(out))
HEAPREEL_BOUNCE(int, getrusage, (int who, rusage* out), who, Changed(out))
HEAPREEL_BOUNCE(int, getrlimit, (int resource, rlimit* out), resource, Changed(out))
HEAPREEL_BOUNCE(int, getrlimit64, (int resource, rlimit* out), resource, Changed(out))
HEAPREEL_BOUNCE(int, prlimit, (pid_t process, int resource, const rlimit* limit, rlimit* out), process, resource, limit,
                Changed(out))
HEAPREEL_BOUNCE(int, prlimit64, (pid_t process, int resource, const rlimit* limit, rlimit* out), process, resource,
                limit, Changed(out))
HEAPREEL_BOUNCE(int, getgroups, (int count, gid_t* out), count, Changed(out, count * sizeof *out))
HEAPREEL_BOUNCE(int, sched_getaffinity, (pid_t thread, size_t size, void* out), thread, size, Changed(out, size))
HEAPREEL_BOUNCE(int, mincore, (void* start, size_t size, void* out), start, size, Changed(out, size / kPageSize + 1))
HEAPREEL_BOUNCE(int, sysinfo, (struct sysinfo * out), Changed(out))
HEAPREEL_BOUNCE(int, uname, (utsname * out), Changed(out))

}  // namespace heapreel::preload
