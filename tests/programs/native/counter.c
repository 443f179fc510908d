// A native program to take cores of. It changes two globals and its mappings at the first line of input.

#include <sys/mman.h>
#include <unistd.h>

int requests_served = 41;
int never_changed = 7;
static long history[4096];

static void say_done_and_wait(void) {
  char line = 0;
  if (write(STDOUT_FILENO, "done\n", 5) != 5 || read(STDIN_FILENO, &line, 1) != 1) _exit(0);
}

static char* map_at(unsigned long address) {
  char* pages =
      mmap((void*)address, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (pages == MAP_FAILED) _exit(1);
  pages[0] = 1;
  return pages;
}

int main(void) {
  history[0] = 1;
  char* dropped = map_at(0x10000000);
  say_done_and_wait();
  ++requests_served;
  history[1000] = 0x0102;
  munmap(dropped, 8192);
  map_at(0x20000000);
  say_done_and_wait();
  return (int)history[never_changed];
}
