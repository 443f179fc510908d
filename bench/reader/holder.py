"""A process to take cores of. Holds MIB of random bytes, and changes every hundredth page on SIGUSR1."""

import mmap
import random
import signal
import sys

MIB = 1 << 20
CHANGED_PAGE_STEP = 100


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
    memory = mmap.mmap(-1, int(sys.argv[1]) * MIB, flags=mmap.MAP_PRIVATE)
    generator = random.Random(1)
    while memory.tell() < len(memory):
        memory.write(generator.randbytes(MIB))
    print("filled", flush=True)
    signal.sigwait({signal.SIGUSR1})
    for offset in range(0, len(memory), CHANGED_PAGE_STEP * mmap.PAGESIZE):
        memory[offset] ^= 1
    print("changed", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
