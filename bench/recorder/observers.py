"""Work that goes on beside a run: taking heap dumps, and sampling memory."""

import re
import signal
import subprocess
import threading
from abc import ABC, abstractmethod
from pathlib import Path

from common import procfs
from common.errors import BenchError


class Observer(ABC):
    """Calls `observe` on a thread of its own, with a rest before each call, for as long as its `with` block lasts."""

    def __init__(self, rest_s: float) -> None:
        self._rest_s = rest_s
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._repeat)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    @abstractmethod
    def observe(self) -> None:
        ...

    def _repeat(self) -> None:
        while not self._stop.wait(self._rest_s):
            self.observe()


class PeakMemory(Observer):
    """The largest summed PSS of a process and its descendants. Reading it slows the process."""

    def __init__(self, pid: int) -> None:
        super().__init__(rest_s=0.01)
        self._pid = pid
        self.pss_bytes = 0

    def observe(self) -> None:
        members = procfs.family(self._pid)
        # A page that a child lets go of counts wholly to its parent from then on. Reading the parent first therefore
        # counts no page twice, unless there is a fork meanwhile.
        total = sum(procfs.pss_bytes(pid) for pid in sorted(members, key=lambda pid: pid != self._pid))
        if procfs.family(self._pid) <= members:
            self.pss_bytes = max(self.pss_bytes, total)


class HeapDumps(Observer):
    """Dumps the heap of each JVM under `pid` that keeps a safepoint log in `scratch`."""

    def __init__(self, pid: int, scratch: Path) -> None:
        # Counting from the end of a dump lets the program run even where a dump takes over a second.
        super().__init__(rest_s=1)
        self._pid = pid
        self._scratch = scratch
        self._last_error = "the program ended first"
        self.sizes: list[int] = []

    def observe(self) -> None:
        dump = self._scratch / "heap.hprof"
        for pid in procfs.family(self._pid):
            # jcmd attaches with SIGQUIT, which ends a JVM that has not yet installed its handler.
            if not (self._scratch / f"safepoints-{pid}.log").exists() or not procfs.catches(pid, signal.SIGQUIT):
                continue
            try:
                jcmd = Path(f"/proc/{pid}/exe").readlink().with_name("jcmd")
                command = [str(jcmd), str(pid), "GC.heap_dump", f'"{dump}"']
                result = subprocess.run(command, capture_output=True, text=True, check=False)
                if "Heap dump file created" in result.stdout:
                    self.sizes.append(dump.stat().st_size)
                else:
                    self._last_error = (result.stdout + result.stderr).strip()
            except OSError as error:
                self._last_error = str(error)
            dump.unlink(missing_ok=True)

    def pauses_ms(self) -> list[float]:
        if not self.sizes:
            raise BenchError(f"no heap dump was taken: {self._last_error}")
        log = "".join(path.read_text() for path in self._scratch.glob("safepoints-*.log"))
        pauses = [int(total) / 1e6 for total in re.findall(r'Safepoint "HeapDumper".* Total: (\d+) ns', log)]
        if not pauses:
            raise BenchError("the safepoint log shows no heap dump: that needs JDK 17 or later")
        return pauses
