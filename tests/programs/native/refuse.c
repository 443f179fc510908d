// `refuse CALL,CALL COMMAND...` runs a command under a seccomp filter that refuses those system calls.
// `refuse CALL,CALL` makes each call instead, and prints those that such a filter refused.

#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// None of the calls fails with this by itself, so it tells this filter from any other.
enum { kRefusal = ECANCELED };

int main(int argc, char** argv) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (argc < 2 || filter == NULL) return 125;
  if (argc == 2) printf("refused:");
  for (const char* name = strtok(argv[1], ","); name != NULL; name = strtok(NULL, ",")) {
    const int call = seccomp_syscall_resolve_name(name);
    if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(kRefusal), call, 0) != 0) return 125;
    // The arguments are invalid, so a call that gets through does nothing.
    if (argc == 2 && syscall(call, -1L, 0L, 0L, 0L, 0L) < 0 && errno == kRefusal) printf(" %s", name);
  }
  if (argc == 2) return puts("") < 0;
  if (seccomp_load(filter) == 0) execvp(argv[2], argv + 2);
  perror(argv[2]);
  return 125;
}
