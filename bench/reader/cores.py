"""Measures how fast core files are read: `diff` against cmp, and `histogram` against VisualVM's heap library."""

import argparse
import json
import mmap
import os
import shutil
import signal
import sys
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
from common.paths import BENCH, CACHE
from common.process import Process, output_of
from common.procfs import describe_machine
from common.stats import Spread
from common.table import print_table, size
from reader import holder

MAX_DIFF_TO_CMP = 1.5
MAX_MEMORY_GROWTH = 1.25
MIN_HISTOGRAM_SPEED_UP = 3.0
SIZE_STEP = 8
TIMEOUT_S = 1800.0


@dataclass(frozen=True)
class Run:
    wall_s: float
    peak_bytes: int
    output: str


def _measure(command: Sequence[object], folder: Path, status: int = 0) -> Run:
    # A child of this process would start with this process's peak memory as its own.
    timer = provided_by("time", Path("/usr/bin"), "time")
    peak = folder / "peak"
    start = time.monotonic()
    output = output_of([str(word) for word in [timer, "-q", "-f", "%M", "-o", peak, *command]], (status,))
    return Run(time.monotonic() - start, int(peak.read_text()) * 1024, output)


def _take_core(process: Process, path: Path) -> Path:
    gcore = provided_by("gdb", Path("/usr/bin"), "gcore")
    output_of(["env", "DEBUGINFOD_URLS=", str(gcore), "-o", str(path), str(process.pid)])
    return Path(f"{path}.{process.pid}").rename(path)


def _evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _row(name: str, subject: str, runs: Sequence[Run]) -> list[str]:
    return [name, subject, f"{Spread.of(run.wall_s for run in runs):.3f}", size(max(run.peak_bytes for run in runs))]


def _median_ratio(runs: Sequence[Run], others: Sequence[Run]) -> float:
    return Spread.of(run.wall_s / other.wall_s for run, other in zip(runs, others, strict=True)).median


def _verdict(what: str, value: float, bound: str, met: bool) -> bool:
    print(f"{what}: {value:.2f} (target: {bound}; {'met' if met else 'MISSED'})")
    return met


def _diff_and_cmp(heapreel: Heapreel, mebibytes: int, rounds: int, folder: Path) -> tuple[list[Run], list[Run]]:
    with Process([sys.executable, holder.__file__, str(mebibytes)], folder / "log", TIMEOUT_S) as process:
        process.reported("filled")
        before = _take_core(process, folder / "before")
        os.kill(process.pid, signal.SIGUSR1)
        process.reported("changed")
        after = _take_core(process, folder / "after")
    copy = shutil.copyfile(before, folder / "copy")
    os.sync()

    diffs, comparisons = [], []
    for _ in range(1 + rounds):
        diffs.append(_measure([heapreel.program, "diff", before, after, "--json"], folder, status=1))
        comparisons.append(_measure(["cmp", before, copy], folder))
    pages = mebibytes * holder.MIB // mmap.PAGESIZE
    found = json.loads(diffs[-1].output)
    if found["pages_compared"] < pages or found["pages_changed"] < pages // holder.CHANGED_PAGE_STEP:
        raise BenchError(f"diff compared {found['pages_compared']} pages and found {found['pages_changed']} changed")
    # The first round only fills the page cache.
    return diffs[1:], comparisons[1:]


def page_diff(heapreel: Heapreel, mebibytes: int, rounds: int, folder: Path) -> bool:
    small, _ = _diff_and_cmp(heapreel, mebibytes // SIZE_STEP, rounds, folder)
    large, comparisons = _diff_and_cmp(heapreel, mebibytes, rounds, folder)
    rows = [
        _row("heapreel diff", f"{mebibytes // SIZE_STEP} MiB", small),
        _row("heapreel diff", f"{mebibytes} MiB", large),
        _row("cmp, equal files", f"{mebibytes} MiB", comparisons),
    ]
    print_table("Two cores in the page cache, 1% of pages changed", ["Tool", "Cores", "Seconds", "Peak memory"], rows)
    ratio = _median_ratio(large, comparisons)
    growth = max(run.peak_bytes for run in large) / max(run.peak_bytes for run in small)
    print()
    fast = _verdict("Time against cmp", ratio, f"at most {MAX_DIFF_TO_CMP}", ratio <= MAX_DIFF_TO_CMP)
    flat = _verdict(
        f"Memory at {SIZE_STEP} times the size", growth, f"at most {MAX_MEMORY_GROWTH}", growth <= MAX_MEMORY_GROWTH
    )
    return fast and flat


def histogram(heapreel: Heapreel, jdk: Jdk, objects: int, rounds: int, folder: Path) -> bool:
    library = provided_by("visualvm", Path("/usr/share/visualvm/visualvm/modules"), "*-lib-jfluid-heap.jar")
    reader = [jdk.java, "-cp", jdk.compile(BENCH / "java/HprofHistogram.java", [library]), "HprofHistogram"]
    flags = ["-XX:+UseG1GC", f"-Xmx{64 + objects * 64 // holder.MIB}m", "-XX:CompressedClassSpaceSize=16m"]
    flags += ["-XX:ReservedCodeCacheSize=16m", "-cp", jdk.compile(BENCH / "java/Catalogue.java")]
    dump = folder / "heap.hprof"
    command = [jdk.java, *flags, "Catalogue", str(objects)]
    with Process(command, folder / "log", TIMEOUT_S, {"MALLOC_ARENA_MAX": "1"}) as process:
        items = int(process.reported("items"))
        output_of([str(jdk.home / "bin/jcmd"), str(process.pid), "GC.heap_dump", str(dump)])
        core = _take_core(process, folder / "core")

    ours, theirs = [], []
    for _ in range(rounds):
        _evict(core)
        ours.append(_measure([heapreel.program, "histogram", core, "--json"], folder))
        _evict(dump)
        shutil.rmtree(f"{dump}.hwcache", ignore_errors=True)
        theirs.append(_measure([*reader, dump], folder))
    for runs in (ours, theirs):
        counts = {row["class"]: row["count"] for row in json.loads(runs[-1].output)}
        if counts.get("Catalogue$Item") != items:
            raise BenchError(f"a histogram has {counts.get('Catalogue$Item')} items, not {items}")

    rows = [
        _row("heapreel histogram", f"core, {size(core.stat().st_size)}", ours),
        _row("VisualVM's library", f"HPROF, {size(dump.stat().st_size)}", theirs),
    ]
    title = f"{objects:,} objects on JDK {jdk.version}, with no index and the file out of the page cache"
    print_table(title, ["Tool", "File", "Seconds", "Peak memory"], rows)
    ratio = _median_ratio(theirs, ours)
    print()
    return _verdict("Speed-up", ratio, f"at least {MIN_HISTOGRAM_SPEED_UP}", ratio >= MIN_HISTOGRAM_SPEED_UP)


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    print(describe_machine())
    CACHE.mkdir(parents=True, exist_ok=True)
    met = []
    if options.only != "histogram":
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            met.append(page_diff(heapreel, options.mib, options.runs, Path(folder)))
    if options.only != "diff":
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            met.append(histogram(heapreel, Jdk.find(options.jdk), options.objects, options.runs, Path(folder)))
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="At the default sizes it needs 7 GB in build/bench. Exit status: 0 fine, 1 a target missed, 2 an error.",
    )
    parser.add_argument("--only", choices=["diff", "histogram"])
    parser.add_argument("--mib", type=int, default=2048, help="size of the cores to diff (default: %(default)s)")
    parser.add_argument("--objects", type=int, default=10_000_000, help="in the heap (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.mib < SIZE_STEP or options.objects < 1000 or options.runs < 1:
        parser.error(f"--mib must be at least {SIZE_STEP}, --objects at least 1000 and --runs at least 1")
    return exit_status(parser, lambda: _run(options))
