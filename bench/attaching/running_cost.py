"""The CPU that a warm H2 takes for the same work, in two JVMs that share the machine at the same time."""

import contextlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common import procfs
from common.process import Process, output_of
from common.stats import Spread
from common.table import print_table
from recorder.workloads import Toolchain, h2_engine

TIMEOUT_S = 900
# The JIT is busy for two phases after the start, and again after a trace. One phase alone is good to about 10%.
SETTLING_PHASES = 2
MEASURED_PHASES = 4


@dataclass(frozen=True)
class Setup:
    name: str
    is_preloaded: bool = False
    commands: tuple[tuple[str, ...], ...] = ()  # Of heapreel, once the program is warm.


@dataclass(frozen=True)
class Comparison:
    measured: Setup
    base: Setup
    max_ratio: float


COMPARISONS = {
    "recording": Comparison(Setup("attached", commands=(("attach",),)), Setup("preloaded", is_preloaded=True), 1.05),
    "stopped": Comparison(
        Setup("attached with a trace and stopped", commands=(("attach", "--trace", "org.h2.mvstore.*"), ("stop",))),
        Setup("plain"),
        1.05,
    ),
}


def _cpu_s(tools: Toolchain, setups: Sequence[Setup], folder: Path) -> dict[Setup, float]:
    java = tools.java("H2Phases", [h2_engine(tools.jdk())])
    with contextlib.ExitStack() as stack:
        jvms = {}
        for number, setup in enumerate(setups):
            command = tools.heapreel.record_command(folder / "own.reel", [], java) if setup.is_preloaded else java
            jvms[setup] = stack.enter_context(Process(command, folder / f"output-{number}", TIMEOUT_S))

        def run_phases(name: str, count: int) -> dict[Setup, float]:
            start = {setup: procfs.cpu_s(jvm.pid) for setup, jvm in jvms.items()}
            for phase in (f"{name}-{number}" for number in range(count)):
                for jvm in jvms.values():
                    jvm.tell(phase)
                for jvm in jvms.values():
                    jvm.reported(phase)
            return {setup: procfs.cpu_s(jvm.pid) - start[setup] for setup, jvm in jvms.items()}

        run_phases("warm", 1)
        for setup, jvm in jvms.items():
            for verb, *options in setup.commands:
                output = ["-o", str(folder / "late.reel")] if verb == "attach" else []
                output_of([str(tools.heapreel.program), verb, str(jvm.pid), *output, *options])
        run_phases("settle", SETTLING_PHASES)
        spent = run_phases("measure", MEASURED_PHASES)
    return spent


def measure(tools: Toolchain, comparison: Comparison, rounds: int) -> bool:
    ratios = []
    for number in range(rounds):
        with tempfile.TemporaryDirectory() as name:
            spent = _cpu_s(tools, [comparison.measured, comparison.base][:: -1 if number % 2 else 1], Path(name))
        ratios.append(spent[comparison.measured] / spent[comparison.base])
    ratio = Spread.of(ratios)
    row = [comparison.measured.name, comparison.base.name, f"at most {comparison.max_ratio}", f"{ratio:.3f}"]
    print_table("CPU of a warm H2: median (range)", ["when", "against", "bar", "measured"], [row])
    return ratio.median <= comparison.max_ratio
