"""bench/read from start to end."""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.command import add_tool_options, exit_status
from common.errors import BenchError
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.paths import BENCH
from common.process import output_of
from common.procfs import describe_machine
from common.stats import Spread
from common.table import print_table, size
from reader.terminal_run import run_at_terminal

TINY = 1000
# These three mirror ManyObjects.java.
OBJECTS_PER_ORDER = 5
NEEDLE_DEPTH = 30
KEY_STEP = 7919
# How far the time for each object may grow over a tenfold heap and still be called linear.
LINEAR_SLACK = 1.5
# With the first state and the full one, as many as `leaks` compares.
MARKS_WHILE_GROWING = 10


@dataclass(frozen=True)
class Heap:
    objects: int
    state: str
    used_bytes: int


@dataclass(frozen=True)
class Question:
    command: str
    operands: Sequence[str]
    is_right: Callable[[Any, Heap], bool]
    runs_factor: int = 1


@dataclass(frozen=True)
class Result:
    wall_s: Spread
    peak_bytes: int
    showed_progress: bool


def _counts_orders(rows: Any, heap: Heap) -> bool:
    counts = [row["count"] for row in rows if row["class"] == "ManyObjects$Order"]
    return counts == [heap.objects // OBJECTS_PER_ORDER]


def _is_three(answer: Any, _: Heap) -> bool:
    return bool(answer["value"] == 3)


QUESTIONS = (
    Question("get", [f"ManyObjects.orders[{123 * KEY_STEP}].first.quantity"], _is_three, 10),
    Question("histogram", [], _counts_orders),
    Question("why", ["ManyObjects.far" + ".next" * NEEDLE_DEPTH], lambda got, _: len(got["chain"]) > 0),
)
LEAKS = Question("leaks", [], lambda got, _: [suspect["path"] for suspect in got] == ["ManyObjects.orders"])


def _record(heapreel: Heapreel, jdk: Jdk, collector: str, objects: int, folder: Path, marks: int = 0) -> Heap:
    recording = folder / f"{objects}-{marks}.reel"
    class_path = jdk.compile(BENCH / "java/ManyObjects.java", [heapreel.jar()])
    heap_mb = 128 + objects * 100 // 2**20
    java = [jdk.java, f"-XX:+Use{collector}GC", f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", "-cp", class_path]
    program = ["ManyObjects", str(objects), str(marks)]
    output_of(heapreel.record_command(recording, ["--interval", "0"], [*java, *program]))
    marked = next(epoch for epoch in heapreel.epochs(recording) if "built" in epoch.marks)
    # A growing heap is asked about as a whole recording.
    return Heap(objects, str(recording) if marks else f"{recording}@mark:built", marked.used_pages * 4096)


def _measure(heapreel: Heapreel, question: Question, heaps: Sequence[Heap], runs: int) -> list[Result]:
    """One result for each heap. The heaps take turns, so that a drift in the machine's speed falls on all."""
    rounds = [
        [
            run_at_terminal([str(heapreel.program), question.command, heap.state, *question.operands, "--json"])
            for heap in heaps
        ]
        for _ in range(runs * question.runs_factor)
    ]
    results = []
    for heap, trials in zip(heaps, zip(*rounds, strict=True), strict=True):
        if not all(question.is_right(json.loads(trial.output), heap) for trial in trials):
            raise BenchError(f"{question.command} gave a wrong answer for {heap.objects} objects")
        results.append(
            Result(
                Spread.of(trial.wall_s for trial in trials),
                max(trial.peak_bytes for trial in trials),
                all(trial.showed_progress for trial in trials),
            )
        )
    return results


def _bars(heaps: Sequence[Heap], results: dict[str, list[Result]]) -> list[tuple[str, str, bool]]:
    _, small, large = heaps
    slowdown = results["get"][2].wall_s.median / results["get"][0].wall_s.median
    bars = [("get takes at most twice as long as on a tiny heap", f"{slowdown:.2f} times", slowdown <= 2)]
    for command in ("histogram", "why"):
        _, on_small, on_large = results[command]
        growth = (on_large.wall_s.median / large.objects) / (on_small.wall_s.median / small.objects)
        share = on_large.peak_bytes / large.used_bytes
        bars += [
            (f"{command} grows linearly", f"{growth:.2f} times the time for each object", growth <= LINEAR_SLACK),
            (f"{command} uses less memory than the used heap", f"{share:.0%} of it", share < 1),
            (f"{command} shows progress", "yes" if on_large.showed_progress else "no", on_large.showed_progress),
        ]
    return bars


def _leaks_bars(heap: Heap, result: Result) -> list[tuple[str, str, bool]]:
    share = result.peak_bytes / heap.used_bytes
    return [
        ("leaks uses at most twice the used heap", f"{share:.0%} of it", share <= 2),
        ("leaks shows progress", "yes" if result.showed_progress else "no", result.showed_progress),
    ]


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, {options.collector}")
    with tempfile.TemporaryDirectory() as folder:
        counts = (TINY, options.objects // 10, options.objects)
        heaps = [_record(heapreel, jdk, options.collector, count, Path(folder)) for count in counts]
        results = {question.command: _measure(heapreel, question, heaps, options.runs) for question in QUESTIONS}
        growing = _record(heapreel, jdk, options.collector, options.objects, Path(folder), MARKS_WHILE_GROWING)
        [leaks] = _measure(heapreel, LEAKS, [growing], runs=1)

    measured = [
        (command, heap, result)
        for command, by_heap in results.items()
        for heap, result in zip(heaps, by_heap, strict=True)
    ]
    rows = [
        [command, f"{heap.objects:,}", size(heap.used_bytes), f"{result.wall_s:.3f}", size(result.peak_bytes)]
        for command, heap, result in [*measured, ("leaks", growing, leaks)]
    ]
    print_table("Reading a state", ["command", "objects", "used heap", "seconds", "peak memory"], rows, labels=1)
    bars = _bars(heaps, results) + _leaks_bars(growing, leaks)
    verdicts = [[bar, figure, "met" if met else "MISSED"] for bar, figure, met in bars]
    print_table(f"On {options.objects:,} objects", ["bar", "measured", "verdict"], verdicts, labels=3)
    return all(met for _, _, met in bars)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/read",
        description="Times get, histogram and why on a tiny heap, a large one, and one a tenth as large, and leaks "
        "on a heap that grows as large. "
        "Exits with 1 if a bar is missed.",
    )
    parser.add_argument("--objects", type=int, default=20_000_000, help="in the large heap; default: %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="of each command on each heap; default: %(default)s")
    parser.add_argument("--collector", choices=["G1", "Parallel", "Serial"], default="G1")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.objects < 100 * TINY or options.runs < 1:
        parser.error(f"--objects must be at least {100 * TINY}, and --runs at least 1")
    return exit_status(parser, lambda: _run(options))
