// Calls in which the kernel writes to a critical array. Files are made in the working directory.

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "scenarios.h"

namespace scenarios {
namespace {

// The data is shorter than the room that calls are given, so that a copy of too much shows.
constexpr size_t kDataSize = 20'000;
constexpr size_t kRoom = 30'000;
constexpr size_t kLargeSize = 500'000;
constexpr off_t kOffset = 7;
constexpr timespec kNoTime{};

void add_call(const std::string& names, const Body& body, Bytes bytes = Bytes::kRepeat) {
  add("kernel", names, body, bytes);
}

std::string data(size_t size = kDataSize) {
  std::string bytes(size, '\0');
  for (size_t index = 0; index < size; ++index) bytes[index] = static_cast<char>(index % 251);
  return bytes;
}

void put(int file, const std::string& bytes) {
  if (write(file, bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size())) abort();
}

int data_file() {
  std::ofstream("data") << data();
  return open("data", O_RDWR);
}

std::array<int, 2> socket_pair(int type) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, type, 0, ends.data());
  return ends;
}

int named(int socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  unlink(name.c_str());
  name.copy(address.sun_path, name.size());
  return bind(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? socket : -1;
}

// Two datagrams wait on it, from a socket with a name.
int ready_socket() {
  const auto [reader, writer] = socket_pair(SOCK_DGRAM);
  put(named(writer, "sender"), data());
  put(writer, "second");
  return reader;
}

// A listener with a connection waiting, and that connection's other end.
std::array<int, 2> connect_to(int listener) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  listen(listener, 1);
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  const int client = socket(address.ss_family, SOCK_STREAM, 0);
  return {listener, connect(client, reinterpret_cast<sockaddr*>(&address), size) == 0 ? client : -1};
}

// Puts an argument that the call also reads in a page of its own.
template <class Value>
Value* place(char* array, int page, const Value& value) {
  return new (array + (16 + 2 * page) * 4096) Value(value);
}

// The middle part is outside the heap.
std::array<iovec, 4> parts_of(char* array) {
  static std::array<char, 100> outside;
  return {{{array + 9001, 5000}, {outside.data(), outside.size()}, {array, 0}, {array + 100'000, kRoom}}};
}

void await_blocked(pid_t thread, long system_call) {
  for (std::string call; call != std::to_string(system_call); std::this_thread::yield()) {
    std::ifstream("/proc/self/task/" + std::to_string(thread) + "/syscall") >> call;
  }
}

void add_reads() {
  add_call("read __read_chk", [](Function call, char* array) { return call(data_file(), array + 3, kRoom, kRoom); });
  add_call("pread pread64 __pread_chk __pread64_chk",
           [](Function call, char* array) { return call(data_file(), array, kRoom, kOffset, kRoom); });
  add_call("readv preadv preadv64 preadv2 preadv64v2",
           [](Function call, char* array) { return call(data_file(), parts_of(array).data(), 4, kOffset, 0L, 0); });
  add_call("fread fread_unlocked",
           [](Function call, char* array) { return call(array, size_t{8}, kRoom / 8, fdopen(data_file(), "r")); });
  add_call("__fread_chk __fread_unlocked_chk", [](Function call, char* array) {
    return call(array, kRoom, size_t{8}, kRoom / 8, fdopen(data_file(), "r"));
  });
  add_call(
      "read/direct",
      [](Function call, char* array) {
        const int file = data_file();
        // Where the file system has no direct I/O, this is one more plain read.
        fcntl(file, F_SETFL, O_DIRECT);
        char* const aligned = array + (-reinterpret_cast<uintptr_t>(array) & 4095);
        const int size = call(file, aligned, size_t{8192});
        return size < 0 ? size : static_cast<int>(std::string(aligned, size) == data(8192));
      },
      Bytes::kVary);
  add_call(
      "getrandom", [](Function call, char* array) { return call(array, size_t{256}, 0); }, Bytes::kVary);
  add_call(
      "getentropy", [](Function call, char* array) { return call(array, size_t{256}); }, Bytes::kVary);
  add_call("eventfd_read", [](Function call, char* array) { return call(eventfd(42, 0), array); });
  add_call("msgrcv", [](Function call, char* array) {
    const int queue = msgget(IPC_PRIVATE, 0600);
    const std::array<long, 2> message = {1, 42};
    msgsnd(queue, message.data(), sizeof(long), 0);
    const int size = call(queue, array, size_t{100}, 0L, IPC_NOWAIT);
    msgctl(queue, IPC_RMID, nullptr);
    return size;
  });
  add_call("sendfile sendfile64", [](Function call, char* array) {
    return call(socket_pair(SOCK_STREAM)[0], data_file(), place(array, 0, kOffset), size_t{100});
  });
  add_call("copy_file_range", [](Function call, char* array) {
    return call(data_file(), place(array, 0, kOffset), open("copy", O_WRONLY | O_CREAT, 0600), place(array, 1, kOffset),
                size_t{100}, 0);
  });
  add_call("splice", [](Function call, char* array) {
    std::array<int, 2> ends{};
    return pipe(ends.data()) + call(data_file(), place(array, 0, kOffset), ends[1], nullptr, size_t{100}, 0);
  });
}

void add_sockets() {
  add_call("recv", [](Function call, char* array) { return call(ready_socket(), array, kRoom, 0); });
  add_call("recv/truncated", [](Function call, char* array) { return call(ready_socket(), array, 99L, MSG_TRUNC); });
  add_call("recv/discarded", [](Function call, char* array) {
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(listener, reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback) != 0) return -1;
    put(connect_to(listener)[1], data(100));
    array[0] = 1;
    return call(accept(listener, nullptr, nullptr), array, 100L, MSG_TRUNC | MSG_WAITALL);
  });
  add_call("__recv_chk", [](Function call, char* array) { return call(ready_socket(), array, kRoom, kRoom, 0); });
  add_call("recvfrom", [](Function call, char* array) {
    return call(ready_socket(), array, kRoom, 0, array + 40'000, place<socklen_t>(array, 0, 100));
  });
  add_call("__recvfrom_chk", [](Function call, char* array) {
    return call(ready_socket(), array, kRoom, kRoom, 0, array + 40'000, place<socklen_t>(array, 0, 100));
  });
  add_call("recvmsg", [](Function call, char* array) {
    const int reader = ready_socket();
    const int on = 1;
    setsockopt(reader, SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
    auto parts = parts_of(array);
    msghdr* const header = place(array, 0, msghdr{array + 40'000, 100, parts.data(), parts.size(), array + 50'000, 99});
    const int size = call(reader, header, 0);
    header->msg_name = header->msg_control = header->msg_iov = nullptr;
    return size;
  });
  add_call("recvmmsg", [](Function call, char* array) {
    auto parts = parts_of(array);
    iovec second{array + 200'000, 3};
    std::array<mmsghdr, 3> headers{{{{array + 40'000, 100, parts.data(), parts.size()}}, {{nullptr, 0, &second, 1}}}};
    const int count = call(ready_socket(), headers.data(), 3, MSG_DONTWAIT, nullptr);
    place(array, 0,
          std::array<unsigned, 4>{headers[0].msg_len, headers[0].msg_hdr.msg_namelen, headers[1].msg_len,
                                  static_cast<unsigned>(headers[1].msg_hdr.msg_flags)});
    return count;
  });
  add_call("sendmmsg", [](Function call, char* array) {
    iovec part{array, 5};
    mmsghdr* const header = place(array, 0, mmsghdr{{nullptr, 0, &part, 1}});
    const int count = call(socket_pair(SOCK_DGRAM)[0], header, 1, 0);
    header->msg_hdr.msg_iov = nullptr;
    return count;
  });
  add_call("getsockname getpeername",
           [](Function call, char* array) { return call(ready_socket(), array, place<socklen_t>(array, 0, 100)); });
  add_call("accept accept4", [](Function call, char* array) {
    const int listener = connect_to(named(socket(AF_UNIX, SOCK_STREAM, 0), "listener"))[0];
    return std::min(0, call(listener, array, place<socklen_t>(array, 0, 100), 0));
  });
  add_call("getsockopt", [](Function call, char* array) {
    return call(ready_socket(), SOL_SOCKET, SO_TYPE, array, place<socklen_t>(array, 0, 100));
  });
  add_call(
      "socketpair", [](Function call, char* array) { return call(AF_UNIX, SOCK_STREAM, 0, array); }, Bytes::kVary);
  add_call(
      "pipe pipe2", [](Function call, char* array) { return call(array, 0); }, Bytes::kVary);
}

pid_t child_exiting_with(int status) {
  const pid_t child = fork();
  if (child == 0) _exit(status);
  return child;
}

// A sleep writes the time that is left only if a signal ends it. This one's handler reads into the array too.
int sleep_until_interrupted(char* array, const std::function<int(const timespec*)>& sleep) {
  static char* destination = nullptr;
  static int size_read = 0;
  destination = array + 100'000;
  dup2(data_file(), 900);
  signal(SIGUSR1, [](int) { size_read = static_cast<int>(read(900, destination, kRoom)); });
  const std::jthread waker([=, id = gettid(), sleeper = pthread_self()] {
    await_blocked(id, SYS_clock_nanosleep);
    pthread_kill(sleeper, SIGUSR1);
  });
  const timespec hour{3600, 0};
  return sleep(&hour) == EINTR ? size_read : -1;
}

void add_waits() {
  add_call(
      "nanosleep",
      [](Function call, char* array) {
        return sleep_until_interrupted(array, [=](auto time) { return call(time, array + 8192) < 0 ? errno : 0; });
      },
      Bytes::kVary);
  add_call(
      "clock_nanosleep",
      [](Function call, char* array) {
        return sleep_until_interrupted(array, [=](auto time) { return call(CLOCK_MONOTONIC, 0, time, array + 8192); });
      },
      Bytes::kVary);
  const auto polled = [](char* array) { return place(array, 0, pollfd{dup2(ready_socket(), 900), POLLIN}); };
  add_call("poll __poll_chk", [=](Function call, char* array) { return call(polled(array), 1L, 0, kRoom); });
  add_call("ppoll __ppoll_chk",
           [=](Function call, char* array) { return call(polled(array), 1L, &kNoTime, nullptr, kRoom); });
  add_call("select pselect", [](Function call, char* array) {
    fd_set files{};
    FD_SET(dup2(ready_socket(), 900), &files);
    return call(901, place(array, 0, files), nullptr, place(array, 1, files), place(array, 2, kNoTime), nullptr);
  });
  add_call("epoll_wait epoll_pwait epoll_pwait2", [](Function call, char* array) {
    const int set = epoll_create1(0);
    epoll_event event{EPOLLIN, {.u64 = 42}};
    epoll_ctl(set, EPOLL_CTL_ADD, ready_socket(), &event);
    return call(set, array, 10, 0L, nullptr);
  });
  add_call("wait wait3", [](Function call, char* array) {
    return child_exiting_with(7) > 0 && call(array, 0, nullptr) > 0 ? 0 : -1;
  });
  add_call("waitpid wait4",
           [](Function call, char* array) { return std::min(0, call(child_exiting_with(7), array, 0, nullptr)); });
  add_call(
      "waitid", [](Function call, char* array) { return call(P_PID, child_exiting_with(7), array, WEXITED); },
      Bytes::kVary);
}

// Their results hold times, inode numbers and the like.
void add_queries() {
  const auto query = [](const std::string& names, const Body& body) { add_call(names, body, Bytes::kVary); };
  query("stat stat64 lstat lstat64 statfs statfs64", [](Function call, char* array) { return call(".", array); });
  query("fstat fstat64 fstatfs fstatfs64", [](Function call, char* array) { return call(data_file(), array); });
  query("fstatat fstatat64", [](Function call, char* array) { return call(AT_FDCWD, ".", array, 0); });
  query("statx", [](Function call, char* array) { return call(AT_FDCWD, ".", 0, STATX_SIZE, array); });
  query("__xstat __xstat64 __lxstat __lxstat64", [](Function call, char* array) { return call(1, ".", array); });
  query("__fxstat __fxstat64", [](Function call, char* array) { return call(1, data_file(), array); });
  query("__fxstatat __fxstatat64", [](Function call, char* array) { return call(1, AT_FDCWD, ".", array, 0); });
  query("clock_gettime clock_getres", [](Function call, char* array) { return call(CLOCK_THREAD_CPUTIME_ID, array); });
  query("gettimeofday sysinfo uname", [](Function call, char* array) { return call(array, nullptr); });
  query("times", [](Function call, char* array) { return call(array) == -1 ? -1 : 0; });
  query("getrusage getrlimit getrlimit64", [](Function call, char* array) { return call(0, array); });
  query("prlimit prlimit64", [](Function call, char* array) { return call(0, RLIMIT_CORE, nullptr, array); });
  query("sched_getaffinity", [](Function call, char* array) { return call(0, sizeof(cpu_set_t), array); });
  query("mincore", [](Function call, char* array) {
    return call(mmap(nullptr, kRoom, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), kRoom, array);
  });
  query("getdents64", [](Function call, char* array) {
    mkdir("empty", 0700);
    return call(open("empty", O_RDONLY), array, kRoom);
  });
}

void add_files() {
  add_call("readlink __readlink_chk",
           [](Function call, char* array) { return call("/proc/self/cwd", array, kRoom, kRoom); });
  add_call("readlinkat __readlinkat_chk",
           [](Function call, char* array) { return call(AT_FDCWD, "/proc/self/cwd", array, kRoom, kRoom); });
  add_call("getcwd __getcwd_chk", [](Function call, char* array) {
    cut();
    return reinterpret_cast<char* (*)(char*, size_t, size_t)>(call.address)(array, kRoom, kRoom) == array ? 0 : -1;
  });
  add_call("ioctl", [](Function call, char* array) { return call(ready_socket(), long{FIONREAD}, array); });
  add_call("ioctl/encoded", [](Function call, char* array) { return call(posix_openpt(O_RDWR), TIOCGPTLCK, array); });
  add_call("fcntl fcntl64", [](Function call, char* array) {
    struct flock lock {};
    return call(data_file(), F_GETLK, place(array, 0, lock));
  });

  // These need something of the file system or the sandbox, and may fail alike with and without the recorder.
  const auto labelled = [] {
    const int file = data_file();
    fsetxattr(file, "user.colour", "green", 5, 0);
    return file;
  };
  add("optional", "getxattr lgetxattr",
      [=](Function call, char* array) { return labelled() < 0 ? -1 : call("data", "user.colour", array, kRoom); });
  add("optional", "listxattr llistxattr",
      [=](Function call, char* array) { return labelled() < 0 ? -1 : call("data", array, kRoom); });
  add("optional", "fgetxattr",
      [=](Function call, char* array) { return call(labelled(), "user.colour", array, kRoom); });
  add("optional", "flistxattr", [=](Function call, char* array) { return call(labelled(), array, kRoom); });
  add("optional", "getgroups", [](Function call, char* array) { return call(1000, array); });
  add(
      "optional", "ttyname_r",
      [](Function call, char* array) {
        const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
        return unlockpt(terminal) != 0 ? -1 : call(open(ptsname(terminal), O_RDWR | O_NOCTTY), array, kRoom);
      },
      Bytes::kVary);
  add("optional", "process_vm_readv", [](Function call, char* array) {
    std::string bytes = data();
    const iovec source{bytes.data(), bytes.size()};
    return call(getpid(), parts_of(array).data(), 4L, &source, 1L, 0L);
  });
}

size_t count_mapped_pages() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages;
}

// Returns how many of the cancelled threads ran their destructors, or fails if each left its megabytes behind.
int cancel_readers(Function /*call*/, char* array) {
  constexpr int kThreads = 100;
  constexpr size_t kClaimedSize = 64 << 20;
  struct Reader {
    char* array;
    int socket;
    std::atomic<pid_t> id = 0;
    int unwound = 0;
  } reader{array, socket_pair(SOCK_STREAM)[0]};
  const auto receive = [](void* raw) -> void* {
    const std::unique_ptr<Reader, void (*)(Reader*)> own(static_cast<Reader*>(raw), [](Reader* it) { ++it->unwound; });
    own->id = gettid();
    recv(own->socket, own->array, kClaimedSize, 0);
    abort();
  };
  const size_t pages_before = count_mapped_pages();
  for (int count = 0; count < kThreads; ++count) {
    pthread_t thread{};
    pthread_create(&thread, nullptr, receive, &reader);
    while (reader.id == 0) std::this_thread::yield();
    await_blocked(reader.id.exchange(0), SYS_recvfrom);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
  return count_mapped_pages() > pages_before + kThreads / 2 * kClaimedSize / 4096 ? -1 : reader.unwound;
}

void add_hard_cases() {
  add("", "across-a-cut", [](Function /*call*/, char* array) {
    const auto ends = socket_pair(SOCK_STREAM);
    const std::jthread writer([&, reader = gettid()] {
      await_blocked(reader, SYS_recvfrom);
      cut();
      put(ends[1], data(kLargeSize));
    });
    return static_cast<int>(recv(ends[0], array, kLargeSize, MSG_WAITALL));
  });
  add("", "cancelled", cancel_readers);
  add("", "instruction", [](Function /*call*/, char* array) {
    long result = SYS_read;
    const int file = data_file();
    cut();
    asm volatile("syscall" : "+a"(result) : "D"(file), "S"(array + 8192), "d"(kRoom) : "rcx", "r11", "memory");
    errno = static_cast<int>(-result);
    return static_cast<int>(result);
  });
  add("refused", "read/closed", [](Function call, char* array) { return call(-1, array, kRoom); });
  add("refused", "readv/wild", [](Function call, char* /*array*/) { return call(data_file(), 8192L, 2); });
  add("refused", "recvmsg/wild", [](Function call, char* /*array*/) { return call(ready_socket(), 8192L, 0); });
  add("refused", "getsockname/wild", [](Function call, char* array) { return call(ready_socket(), array, 8192L); });
  add("refused", "poll/countless", [](Function call, char* array) { return call(array, -1L, 0); });
}

}  // namespace

void add_kernel_writes() {
  add_reads();
  add_sockets();
  add_waits();
  add_queries();
  add_files();
  add_hard_cases();
  // clang-format off
  add_through_syscall({
      {"read", SYS_read}, {"pread64", SYS_pread64}, {"readv", SYS_readv}, {"preadv", SYS_preadv},
      {"preadv2", SYS_preadv2}, {"getrandom", SYS_getrandom}, {"msgrcv", SYS_msgrcv},
      {"sendfile", SYS_sendfile}, {"copy_file_range", SYS_copy_file_range}, {"splice", SYS_splice},
      {"recvfrom", SYS_recvfrom}, {"recvmsg", SYS_recvmsg}, {"recvmmsg", SYS_recvmmsg},
      {"sendmmsg", SYS_sendmmsg}, {"getsockname", SYS_getsockname}, {"getpeername", SYS_getpeername},
      {"accept", SYS_accept}, {"accept4", SYS_accept4}, {"getsockopt", SYS_getsockopt},
      {"socketpair", SYS_socketpair}, {"pipe", SYS_pipe}, {"pipe2", SYS_pipe2}, {"poll", SYS_poll},
      {"select", SYS_select}, {"epoll_wait", SYS_epoll_wait}, {"epoll_pwait", SYS_epoll_pwait},
      {"wait4", SYS_wait4}, {"stat", SYS_stat}, {"lstat", SYS_lstat}, {"fstat", SYS_fstat},
      {"statfs", SYS_statfs}, {"fstatfs", SYS_fstatfs}, {"statx", SYS_statx},
      {"clock_gettime", SYS_clock_gettime}, {"clock_getres", SYS_clock_getres},
      {"gettimeofday", SYS_gettimeofday}, {"sysinfo", SYS_sysinfo}, {"uname", SYS_uname}, {"times", SYS_times},
      {"getrusage", SYS_getrusage}, {"getrlimit", SYS_getrlimit}, {"prlimit64", SYS_prlimit64},
      {"sched_getaffinity", SYS_sched_getaffinity}, {"mincore", SYS_mincore}, {"getdents64", SYS_getdents64},
      {"readlink", SYS_readlink}, {"readlinkat", SYS_readlinkat}, {"ioctl", SYS_ioctl}, {"fcntl", SYS_fcntl},
      {"getxattr", SYS_getxattr}, {"lgetxattr", SYS_lgetxattr}, {"fgetxattr", SYS_fgetxattr},
      {"listxattr", SYS_listxattr}, {"llistxattr", SYS_llistxattr}, {"flistxattr", SYS_flistxattr},
      {"process_vm_readv", SYS_process_vm_readv}, {"fstatat", SYS_newfstatat}, {"readv/wild", SYS_readv},
      {"read/closed", SYS_read}});
  // clang-format on
}

}  // namespace scenarios
