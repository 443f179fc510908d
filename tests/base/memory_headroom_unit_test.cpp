#include "base/memory_headroom.h"

#include "support/catch.h"
#include "support/process.h"

namespace heapreel::test {
namespace {

// The files of /proc and /sys, in a scratch folder.
struct KernelFiles {
  Scratch scratch;

  void put(const std::string& path, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(scratch / path).parent_path());
    write_file(scratch / path, content);
  }

  Headroom headroom() const { return MemoryHeadroom(scratch.path()).read().value_or(Headroom{}); }
};

TEST_CASE_METHOD(KernelFiles, "headroom is what the tightest version 2 cgroup leaves, with file cache as free") {
  CHECK_FALSE(MemoryHeadroom(scratch.path()).read());
  put("proc/meminfo", "MemTotal:   2000 kB\nMemFree:  1 kB\nMemAvailable:    1000 kB\n");
  CHECK(headroom().bytes == 1024000);
  put("proc/self/cgroup", "0::/pod/app\n");
  put("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  put("sys/fs/cgroup/pod/app/memory.max", "max\n");
  put("sys/fs/cgroup/pod/app/memory.current", "100\n");
  CHECK(headroom().cgroup.empty());
  put("sys/fs/cgroup/pod/memory.max", "9000\n");
  put("sys/fs/cgroup/pod/memory.current", "8000\n");
  put("sys/fs/cgroup/pod/memory.stat", "file 5000\nshmem 4680\ninactive_file 300\nactive_file 20\n");
  CHECK(headroom().bytes == 1320);
  CHECK(headroom().limit == 9000);
  CHECK(headroom().cgroup == scratch / "sys/fs/cgroup/pod");
  put("sys/fs/cgroup/pod/app/memory.max", "50\n");
  CHECK(headroom().bytes == 0);
  CHECK(headroom().limit == 50);
}

TEST_CASE_METHOD(KernelFiles, "headroom finds a version 1 cgroup that is mounted as a container's root") {
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
  put("proc/self/mountinfo",
      "31 25 0:27 /other /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
      "32 25 0:28 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "8000\n");
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 300\ntotal_active_file 20\n");
  CHECK_FALSE(MemoryHeadroom(scratch.path()).read());
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
  CHECK(headroom().bytes == 1320);
}

TEST_CASE_METHOD(KernelFiles, "headroom ends at the commit limit, but only on a machine that keeps to it") {
  put("proc/meminfo", "MemTotal: 2000 kB\nMemAvailable: 1000 kB\nCommitLimit: 900 kB\nCommitted_AS: 890 kB\n");
  put("proc/sys/vm/overcommit_memory", "0\n");
  CHECK(headroom().bytes == 1024000);
  put("proc/sys/vm/overcommit_memory", "2\n");
  CHECK(headroom().bytes == 10240);
}

}  // namespace
}  // namespace heapreel::test
