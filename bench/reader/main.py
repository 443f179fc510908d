"""bench/read from start to end."""

import argparse
import json
import shutil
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
from common.table import print_table, print_verdicts, size
from reader.terminal_run import TerminalRun, run_at_terminal
from reader.visualvm import biggest_by_visualvm

TINY = 1000
# These three mirror ManyObjects.java.
OBJECTS_PER_ORDER = 5
NEEDLE_DEPTH = 30
KEY_STEP = 7919
# How far the time for each object may grow over a tenfold heap and still be called linear.
LINEAR_SLACK = 1.5
# With the first state and the full one, as many as `leaks` compares.
MARKS_WHILE_GROWING = 10
MAX_COLD_SECONDS = {"biggest": 10, "leaks": 20}
MAX_GRAPH_BYTES = 2 << 30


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
    wall_s: Spread  # With an empty cache.
    warm_s: Spread  # With the cache as `biggest` leaves it.
    peak_bytes: int
    showed_progress: bool
    answer: Any


def _counts_orders(rows: Any, heap: Heap) -> bool:
    counts = [row["count"] for row in rows if row["class"] == "ManyObjects$Order"]
    return counts == [heap.objects // OBJECTS_PER_ORDER]


def _is_three(answer: Any, _: Heap) -> bool:
    return bool(answer["value"] == 3)


QUESTIONS = (
    Question("get", [f"ManyObjects.orders[{123 * KEY_STEP}].first.quantity"], _is_three, 10),
    Question("histogram", [], _counts_orders),
    Question("why", ["ManyObjects.far" + ".next" * NEEDLE_DEPTH], lambda got, _: len(got["chain"]) > 0),
    Question("biggest", [], lambda got, heap: heap.objects == TINY or got[0]["path"] == "ManyObjects.orders"),
)
LEAKS = Question("leaks", [], lambda got, _: [suspect["path"] for suspect in got] == ["ManyObjects.orders"])


def record_heap(heapreel: Heapreel, jdk: Jdk, collector: str, objects: int, folder: Path, marks: int = 0) -> Heap:
    recording = folder / f"{objects}-{marks}.reel"
    class_path = jdk.compile(BENCH / "java/ManyObjects.java", [heapreel.jar()])
    heap_mb = 128 + objects * 100 // 2**20
    java = [jdk.java, f"-XX:+Use{collector}GC", f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", "-cp", class_path]
    program = ["ManyObjects", str(objects), str(marks)]
    output_of(heapreel.record_command(recording, ["--interval", "0"], [*java, *program]))
    marked = next(epoch for epoch in heapreel.epochs(recording) if "built" in epoch.marks)
    # A growing heap is asked about as a whole recording.
    return Heap(objects, str(recording) if marks else f"{recording}@mark:built", marked.used_pages * 4096)


def _ask(heapreel: Heapreel, command: str, heap: Heap, operands: Sequence[str], cache: Path) -> TerminalRun:
    return run_at_terminal([str(heapreel.program), command, heap.state, *operands, "--json"], cache)


def _measure(heapreel: Heapreel, question: Question, heaps: Sequence[Heap], runs: int, folder: Path) -> list[Result]:
    """One result for each heap. The heaps take turns, so that a drift in the machine's speed falls on all."""

    def cold_and_warm(heap: Heap) -> tuple[TerminalRun, TerminalRun]:
        shutil.rmtree(folder / "cold", ignore_errors=True)
        cold = _ask(heapreel, question.command, heap, question.operands, folder / "cold")
        return cold, _ask(heapreel, question.command, heap, question.operands, folder / "warm")

    rounds = [[cold_and_warm(heap) for heap in heaps] for _ in range(runs * question.runs_factor)]
    results = []
    for heap, pairs in zip(heaps, zip(*rounds, strict=True), strict=True):
        answer = json.loads(pairs[0][0].output)
        if not question.is_right(answer, heap) or len({run.output for pair in pairs for run in pair}) != 1:
            raise BenchError(f"{question.command} gave a wrong answer for {heap.objects} objects")
        results.append(
            Result(
                Spread.of(cold.wall_s for cold, _ in pairs),
                Spread.of(warm.wall_s for _, warm in pairs),
                max(run.peak_bytes for pair in pairs for run in pair),
                all(cold.showed_progress for cold, _ in pairs),
                answer,
            )
        )
    return results


def _bars(large: Heap, results: dict[str, list[Result]]) -> list[tuple[str, str, bool]]:
    slowdown = results["get"][-1].wall_s.median / results["get"][0].wall_s.median
    bars = [("get takes at most twice as long as on a tiny heap", f"{slowdown:.2f} times", slowdown <= 2)]
    for command in ("histogram", "why", "biggest", "leaks"):
        *_, on_small, on_large = results[command]
        seconds, peak = on_large.wall_s.median, on_large.peak_bytes
        growth = seconds / on_small.wall_s.median / 10
        figure = f"{growth:.2f} times the time for each object"
        bars.append((f"{command} grows linearly", figure, growth <= LINEAR_SLACK))
        if limit := MAX_COLD_SECONDS.get(command):
            bars.append((f"{command} takes under {limit} s, cold", f"{seconds:.1f} s", seconds < limit))
            bars.append((f"{command} uses at most {size(MAX_GRAPH_BYTES)}", size(peak), peak <= MAX_GRAPH_BYTES))
        else:
            share = peak / large.used_bytes
            bars.append((f"{command} uses less memory than the used heap", f"{share:.0%} of it", share < 1))
        shown = on_large.showed_progress
        bars.append((f"{command} shows progress", "yes" if shown else "no", shown))
    return bars


def _visualvm_row(heapreel: Heapreel, jdk: Jdk, heap: Heap, ours: Result, folder: Path, limit_s: int) -> list[str]:
    run = biggest_by_visualvm(heapreel, jdk, heap.state, folder, limit_s)
    if run.map_bytes not in (None, ours.answer[0]["retained_bytes"]):
        raise BenchError(f"VisualVM's library and biggest differ for {heap.objects} objects")
    seconds = f"{run.wall_s:.1f}" if run.map_bytes else f"stopped at {limit_s}"
    return ["VisualVM's biggest", f"{heap.objects:,}", size(heap.used_bytes), seconds, "", size(run.peak_bytes)]


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, {options.collector}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        counts = (TINY, options.objects // 10, options.objects)
        heaps = [record_heap(heapreel, jdk, options.collector, count, folder) for count in counts]
        for heap in heaps:
            _ask(heapreel, "biggest", heap, [], folder / "warm")
        results = {each.command: _measure(heapreel, each, heaps, options.runs, folder) for each in QUESTIONS}
        growing = [record_heap(heapreel, jdk, options.collector, each, folder, MARKS_WHILE_GROWING) for each in counts[1:]]
        results["leaks"] = _measure(heapreel, LEAKS, growing, 1, folder)
        rows = [
            [
                command,
                f"{heap.objects:,}",
                size(heap.used_bytes),
                f"{result.wall_s:.3f}",
                f"{result.warm_s:.3f}",
                size(result.peak_bytes),
            ]
            for command, by_heap in results.items()
            for heap, result in zip(growing if command == "leaks" else heaps, by_heap, strict=True)
        ]
        if options.visualvm_seconds > 0:
            for heap, ours in zip(heaps[1:], results["biggest"][1:], strict=True):
                rows.append(_visualvm_row(heapreel, jdk, heap, ours, folder, options.visualvm_seconds))

    headings = ["command", "objects", "used heap", "seconds, cold", "warm", "peak memory"]
    print_table("Reading a state", headings, rows, labels=1)
    bars = _bars(heaps[-1], results)
    return print_verdicts(f"On {options.objects:,} objects", bars)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/read",
        description="Times get, histogram, why and biggest on a tiny heap, a large one, and one a tenth as large, and "
        "leaks on heaps that grow as large, each with a cold cache and a warm one. "
        "Exits with 1 if a bar is missed.",
    )
    parser.add_argument("--objects", type=int, default=20_000_000, help="in the large heap; default: %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="of each command on each heap; default: %(default)s")
    parser.add_argument("--collector", choices=["G1", "Parallel", "Serial"], default="G1")
    parser.add_argument(
        "--visualvm-seconds",
        type=int,
        default=120,
        help="when to stop VisualVM's heap library, or 0 to leave it out; default: %(default)s",
    )
    add_tool_options(parser)
    options = parser.parse_args()
    if options.objects < 100 * TINY or options.runs < 1:
        parser.error(f"--objects must be at least {100 * TINY}, and --runs at least 1")
    return exit_status(parser, lambda: _run(options))
