"""What the harness does while a workload runs. Once a driver returns, the workload's input is closed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from common import procfs
from common.process import Process


@dataclass(frozen=True)
class Phase:
    """The part of a run that its driver measured. Whatever is None is taken from the whole process."""

    wall_s: float | None = None
    cpu_s: float | None = None
    latency_p99_ms: float | None = None
    checksum: str = ""


# Takes the workload, a scratch folder and a timeout in seconds.
Driver = Callable[[Process, Path, float], Phase]


def run_to_end(_process: Process, _scratch: Path, _timeout_s: float) -> Phase:
    return Phase()


def watch_steady_phase(process: Process, _scratch: Path, _timeout_s: float) -> Phase:
    process.reported("begin")
    start_s, start_cpu_s = time.monotonic(), procfs.cpu_s(process.pid)
    process.reported("end")
    return Phase(time.monotonic() - start_s, procfs.cpu_s(process.pid) - start_cpu_s)


def load_shop(generator: Sequence[str], closed_loop: int, fixed_rate: int, per_second: int) -> Driver:
    def drive(server: Process, scratch: Path, timeout_s: float) -> Phase:
        command = [*generator, server.reported("port"), str(closed_loop), str(fixed_rate), str(per_second)]
        with Process(command, scratch / "load.log", timeout_s) as load:
            load.finish()
            checksum = load.reported("checksum")
            if fixed_rate:
                return Phase(latency_p99_ms=int(load.reported("p99-ns")) / 1e6, checksum=checksum)
            return Phase(wall_s=int(load.reported("closed-loop-ns")) / 1e9, checksum=checksum)

    return drive
