"""Where a run's CPU went, from perf's samples. Shares within one run hardly depend on how fast the machine was."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from common.errors import BenchError
from common.packages import provided_by

SAMPLES_PER_S = 499
CHILD = "heapreel-save"
RECORDERS_THREADS = "heapreel"
LIBRARY = "libheapreel.so"
# A page's first use costs the same with and without the recorder, and on a virtual machine anything from 1 to 30 us.
FIRST_USE = re.compile(r"\b(do_pte_missing|do_anonymous_page|do_huge_pmd_anonymous_page)\b")
# What the recorder makes the kernel do: faults and their signals, protection, forks, and interrupts that flush a TLB.
CAUSED = re.compile(
    r"exc_page_fault|do_signal|rt_sigreturn|sys_mprotect|sys_madvise|sys_clone|sysvec_call_function|flush_tlb_func"
)
HEADER = re.compile(r"(?P<thread>.*?) +(?P<pid>\d+) +(?P<time>[\d.]+): *(?P<event>.*)")
FORK = re.compile(r"PERF_RECORD_FORK\((\d+):\d+\):\((\d+):")


@dataclass
class Samples:
    """Seconds of CPU."""

    child_s: float = 0
    library_s: float = 0  # With all of the recorder's own threads.
    kernel_s: float = 0  # Only such work as the recorder causes. The rest counts as the JVM's.
    compilers_s: float = 0
    rest_of_jvm_s: float = 0

    @property
    def jvm_s(self) -> float:
        return self.compilers_s + self.rest_of_jvm_s

    def add(self, thread: str, stack: list[str]) -> None:
        in_kernel = "".join(frame for frame in stack if "[kernel" in frame)
        if thread == CHILD:
            self.child_s += 1 / SAMPLES_PER_S
        elif LIBRARY in stack[0] or thread.startswith(RECORDERS_THREADS):
            self.library_s += 1 / SAMPLES_PER_S
        elif CAUSED.search(in_kernel):
            self.kernel_s += 0 if FIRST_USE.search(in_kernel) else 1 / SAMPLES_PER_S
        elif thread.startswith(("C1 Compiler", "C2 Compiler")):
            self.compilers_s += 1 / SAMPLES_PER_S
        else:
            self.rest_of_jvm_s += 1 / SAMPLES_PER_S


@dataclass
class CpuParts:
    whole: Samples = field(default_factory=Samples)
    before_exit: Samples = field(default_factory=Samples)  # Less the child that saves the last state.


def _events(lines: Iterable[str]) -> Iterator[tuple[re.Match[str], list[str]]]:
    header, stack = None, list[str]()
    for line in lines:
        if line.startswith("\t"):
            stack.append(line)
        elif found := HEADER.match(line):
            if header:
                yield header, stack
            header, stack = found, []
    if header:
        yield header, stack


class Profiler:
    """Samples the whole machine for as long as its `with` block lasts, so that the command runs just as without it."""

    def __init__(self, scratch: Path) -> None:
        self._perf = str(provided_by("linux-perf", Path("/usr/bin"), "perf"))
        self._data = str(scratch / "perf.data")
        options = ["-a", "-g", "-q", "-N", "-B", "-e", "cpu-clock", "-F", str(SAMPLES_PER_S)]
        # The shell runs once sampling has begun, and until its input ends.
        self._command = [self._perf, "record", *options, "-o", self._data, "--", "sh", "-c", "echo; read -r _"]

    def __enter__(self) -> None:
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        assert self._child.stdout is not None
        if not self._child.stdout.readline():
            raise BenchError(f"perf cannot sample the whole machine; try as root:\n{self._child.communicate()[1]}")

    def __exit__(self, *_: object) -> None:
        self._child.communicate("\n")

    def parts_of(self, pid: int) -> CpuParts:
        """Of a process and its descendants."""
        command = [self._perf, "script", "-i", self._data, "--show-task-events", "-F", "comm,pid,time,ip,sym,dso"]
        family, samples = {pid}, []
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as script:
            assert script.stdout is not None
            for header, stack in _events(script.stdout):
                if (fork := FORK.match(header["event"])) and int(fork[2]) in family:
                    family.add(int(fork[1]))
                elif stack and int(header["pid"]) in family:
                    samples.append((int(header["pid"]), header["thread"].strip(), stack))
        if script.returncode != 0 or not samples:
            raise BenchError("perf took no sample of the run")
        last_child = next((process for process, thread, _ in reversed(samples) if thread == CHILD), None)
        parts = CpuParts()
        for process, thread, stack in samples:
            parts.whole.add(thread, stack)
            if process != last_child:
                parts.before_exit.add(thread, stack)
        return parts
