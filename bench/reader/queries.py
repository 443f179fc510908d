"""bench/sql from start to end."""

import argparse
import json
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common.command import add_tool_options, exit_status
from common.errors import BenchError
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.packages import provided_by
from common.paths import BENCH
from common.process import output_of
from common.procfs import describe_machine
from common.stats import Spread
from common.table import print_table, print_verdicts, size
from reader.main import OBJECTS_PER_ORDER, Heap, record_heap

MAX_SECONDS = 2.0
MAX_BYTES = 2 << 30
MAX_TENFOLD_GROWTH = 15.0
FEWEST_OBJECTS = 100_000
DIVISOR = 1009
FILTER = f'select id from "ManyObjects$Order" where id % {DIVISOR} = 0'


@dataclass(frozen=True)
class Run:
    wall_s: float
    peak_bytes: int


@dataclass(frozen=True)
class Figures:
    wall_s: Spread
    peak_bytes: int

    @staticmethod
    def of(runs: Sequence[Run]) -> "Figures":
        return Figures(Spread.of(run.wall_s for run in runs), max(run.peak_bytes for run in runs))


def _filter(command: Sequence[object], heap: Heap, folder: Path) -> Run:
    """Runs a command that prints the wanted orders as JSON, with no cache or index from an earlier run."""
    for index in folder.glob("*.hwcache"):
        shutil.rmtree(index)
    peak = folder / "peak"
    timer = [provided_by("time", Path("/usr/bin"), "time"), "-q", "-f", "%M", "-o", peak]
    start = time.monotonic()
    output = output_of([str(word) for word in ["env", "HEAPREEL_CACHE=off", *timer, *command]])
    wall_s = time.monotonic() - start
    if sorted(row["id"] for row in json.loads(output)) != list(range(0, heap.objects // OBJECTS_PER_ORDER, DIVISOR)):
        raise BenchError(f"{command[0]} found the wrong orders among {heap.objects} objects")
    return Run(wall_s, int(peak.read_text()) * 1024)


def _by_visualvm(heapreel: Heapreel, jdk: Jdk, heap: Heap, runs: int, folder: Path) -> Figures:
    """The export is not timed."""
    library = provided_by("visualvm", Path("/usr/share/visualvm/visualvm/modules"), "*-lib-jfluid-heap.jar")
    dump = folder / "heap.hprof"
    output_of([str(heapreel.program), "export", heap.state, "--hprof", str(dump), "--force"])
    # Or writing it back would slow the first run.
    os.sync()
    reader = [jdk.java, "-cp", jdk.compile(BENCH / "java/HprofFilter.java", [library]), "HprofFilter", dump, DIVISOR]
    return Figures.of([_filter(reader, heap, folder) for _ in range(runs)])


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, {options.collector}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        counts = (options.objects // 10, options.objects)
        heaps = [record_heap(heapreel, jdk, options.collector, count, folder) for count in counts]
        # The heaps take turns, so that a drift in the machine's speed falls on both.
        rounds = [
            [_filter([heapreel.program, "sql", heap.state, FILTER, "--json"], heap, folder) for heap in heaps]
            for _ in range(options.runs)
        ]
        ours = [Figures.of(runs) for runs in zip(*rounds, strict=True)]
        theirs = [_by_visualvm(heapreel, jdk, heap, options.runs, folder) for heap in heaps]

    rows = [
        [tool, f"{heap.objects:,}", size(heap.used_bytes), f"{figures.wall_s:.3f}", size(figures.peak_bytes)]
        for tool, by_heap in (("heapreel sql", ours), ("VisualVM's library", theirs))
        for heap, figures in zip(heaps, by_heap, strict=True)
    ]
    print_table(FILTER, ["tool", "objects", "used heap", "seconds, cold", "peak memory"], rows, labels=1)
    small, large = ours
    growth = large.wall_s.median / small.wall_s.median
    bars = [
        (f"takes under {MAX_SECONDS:g} s", f"{large.wall_s.median:.2f} s", large.wall_s.median < MAX_SECONDS),
        (f"uses at most {MAX_BYTES >> 30} GiB", size(large.peak_bytes), large.peak_bytes <= MAX_BYTES),
        (f"at most {MAX_TENFOLD_GROWTH:g} times a tenth's time", f"{growth:.1f} times", growth <= MAX_TENFOLD_GROWTH),
    ]
    return print_verdicts(f"On {options.objects:,} objects", bars)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/sql",
        description="Times a filter over one class on a large heap and on one a tenth as large, beside VisualVM's heap "
        "library on their exports. Neither has a cache or an index, and the files are in the page cache. "
        "Exits with 1 if a bar is missed.",
    )
    parser.add_argument("--objects", type=int, default=20_000_000, help="in the large heap; default: %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="of each tool on each heap; default: %(default)s")
    parser.add_argument("--collector", choices=["G1", "Parallel", "Serial"], default="G1")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.objects < FEWEST_OBJECTS or options.runs < 1:
        parser.error(f"--objects must be at least {FEWEST_OBJECTS}, and --runs at least 1")
    return exit_status(parser, lambda: _run(options))
