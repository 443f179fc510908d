"""What this kernel charges for the first write to a page after a fork."""

import functools
import mmap
import os
import time
from statistics import median

PAGES = 16_384
ROUNDS = 5


@functools.cache
def write_after_fork_ms() -> float:
    """With the child gone, as it is for most writes. A write that has to copy the page costs several times more."""
    memory = mmap.mmap(-1, PAGES * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)

    def write_each_page_s() -> float:
        start_s = time.thread_time()
        memory[:: mmap.PAGESIZE] = bytes(PAGES)
        return time.thread_time() - start_s

    def extra_after_fork_s() -> float:
        if (child := os.fork()) == 0:
            os._exit(0)
        os.waitpid(child, 0)
        return write_each_page_s() - write_each_page_s()

    write_each_page_s()
    return 1000 * median(extra_after_fork_s() for _ in range(ROUNDS)) / PAGES
