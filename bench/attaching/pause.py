"""The longest time for which attaching holds up a program, by the program's own clock."""

import tempfile
from pathlib import Path

from common.process import Process, output_of
from common.stats import Spread
from common.table import print_table
from recorder.workloads import Toolchain

LIVE_MIB = 2048
MAX_PAUSE_MS = 100
TIMEOUT_S = 300


def _pauses_ms(tools: Toolchain) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        recording = Path(name, "run.reel")
        with Process([*tools.java("Heartbeat", heap="3400m"), str(LIVE_MIB)], Path(name, "output"), TIMEOUT_S) as jvm:
            jvm.reported("beating")
            output_of([str(tools.heapreel.program), "attach", str(jvm.pid), "-o", str(recording), "--interval", "0"])
            jvm.finish()
            return int(jvm.reported("longest-ns")) / 1e6, tools.heapreel.epochs(recording)[0].pause_ms


def measure(tools: Toolchain, rounds: int) -> bool:
    felt, counted = (Spread.of(column) for column in zip(*(_pauses_ms(tools) for _ in range(rounds))))
    rows = [["its own clock", f"under {MAX_PAUSE_MS}", f"{felt:.1f}"], ["pause_ms of state 0", "", f"{counted:.1f}"]]
    print_table(f"Longest pause with {LIVE_MIB:,} MiB live, ms: median (range)", ["by", "bar", "measured"], rows)
    return felt.median < MAX_PAUSE_MS
