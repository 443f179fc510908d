"""bench/diff from start to end."""

import argparse
import json
import resource
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from common.command import add_tool_options, exit_status
from common.errors import BenchError
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.paths import BENCH
from common.process import output_of
from common.procfs import describe_machine
from common.stats import Spread
from common.table import print_table

SCALE = 10
HASH_BAR = 2
SCALE_BAR = 15


@dataclass(frozen=True)
class Heap:
    sessions: int
    hashed: bool


@dataclass(frozen=True)
class Time:
    wall_s: float
    cpu_s: float


def _record(heapreel: Heapreel, jdk: Jdk, heap: Heap, folder: Path) -> Path:
    kind = "hashed" if heap.hashed else "plain"
    recording = folder / f"{heap.sessions}-{kind}.reel"
    class_path = jdk.compile(BENCH / "java/HashedSessions.java", [heapreel.jar()])
    java = [jdk.java, "-XX:+UseG1GC", "-Xmx2g", "-cp", class_path, "HashedSessions", str(heap.sessions), kind]
    output_of(heapreel.record_command(recording, ["--interval", "0"], java))
    return recording


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _time_diff(heapreel: Heapreel, heap: Heap, recording: Path) -> Time:
    command = [str(heapreel.program), "diff", f"{recording}@mark:before", f"{recording}@mark:after", "--json"]
    start = Time(time.monotonic(), _cpu_of_children())
    output = output_of(command, statuses=(1,))
    taken = Time(time.monotonic() - start.wall_s, _cpu_of_children() - start.cpu_s)
    diff = json.loads(output)
    if [change["path"] for change in diff["changes"] if change["in_program"]] != ["HashedSessions.SESSIONS[0].hits"]:
        raise BenchError(f"diff gave a wrong answer for {recording.name}")
    # Two sessions can draw the same hash, and are then matched otherwise.
    if heap.hashed and diff["matching"]["anchor"] < heap.sessions * 0.9:
        raise BenchError(f"diff did not match {recording.name} by identity hash")
    return taken


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, G1")
    hashed, plain, few = Heap(options.objects, True), Heap(options.objects, False), Heap(options.objects // SCALE, True)
    with tempfile.TemporaryDirectory() as folder:
        recordings = {heap: _record(heapreel, jdk, heap, Path(folder)) for heap in (hashed, plain, few)}
        rounds = [
            {heap: _time_diff(heapreel, heap, recording) for heap, recording in recordings.items()}
            for _ in range(options.runs)
        ]

    times = [
        [f"{heap.sessions:,}", "yes" if heap.hashed else "no", f"{Spread.of(each[heap].wall_s for each in rounds):.2f}"]
        for heap in recordings
    ]
    print_table("diff across a full collection", ["objects", "identity hashes", "seconds"], times)
    rows = []
    meets_bars = True
    for name, base, bar in ("with hashes, to without", plain, HASH_BAR), (f"{SCALE} times the objects", few, SCALE_BAR):
        wall = Spread.of(each[hashed].wall_s / each[base].wall_s for each in rounds)
        cpu = Spread.of(each[hashed].cpu_s / each[base].cpu_s for each in rounds)
        rows.append([name, f"{wall:.2f}", f"{cpu:.2f}", str(bar)])
        meets_bars &= wall.median <= bar
    print_table("Ratios within each round", ["", "wall", "CPU", "bar"], rows, labels=1)
    return meets_bars


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/diff",
        description=f"Times diff across a full collection. Exits with 1 if identity hashes make it over {HASH_BAR} times "
        f"as slow, or {SCALE} times the objects over {SCALE_BAR} times.",
    )
    parser.add_argument("--objects", type=int, default=400_000, help="each with an array; default: %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="of each heap; default: %(default)s")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.objects < SCALE or options.runs < 1:
        parser.error(f"--objects must be at least {SCALE}, and --runs at least 1")
    return exit_status(parser, lambda: _run(options))
