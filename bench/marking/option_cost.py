"""What an option adds to recording a real program.

The machine's speed drifts by more than these options cost. So the two runs of a pair share it at the same time, and
their CPU times are compared.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common.process import Process
from common.stats import Spread
from common.table import print_table
from recorder.workloads import Toolchain, Workload

TIMEOUT_S = 900


@dataclass(frozen=True)
class Addition:
    options: tuple[str, ...]
    max_ratio: float


ADDITIONS = {
    "throw": Addition(("--mark-on-throw", "java.util.IllegalFormatFlagsException"), 1.02),
    "allocations": Addition(("--allocations",), 1.03),
}


def _cpu_s(tools: Toolchain, workload: Workload, options: tuple[str, ...]) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = tools.heapreel.record_command(folder / "run.reel", options, workload.prepare(tools).command(folder))
        with Process(command, folder / "output", TIMEOUT_S) as process:
            return process.finish().cpu_s


def measure(tools: Toolchain, workload: Workload, addition: Addition, rounds: int) -> bool:
    workload.prepare(tools)
    ratios = []
    with ThreadPoolExecutor(2) as pool:
        for number in range(rounds):
            order = [(), addition.options][:: -1 if number % 2 else 1]
            runs = {options: pool.submit(_cpu_s, tools, workload, options) for options in order}
            ratios.append(runs[addition.options].result() / runs[()].result())
    ratio = Spread.of(ratios)
    row = [" ".join(addition.options), f"at most {addition.max_ratio}", f"{ratio:.3f}"]
    print_table(f"CPU of {workload.name}, against recording without: median (range)", ["with", "bar", "measured"], [row])
    return ratio.median <= addition.max_ratio
