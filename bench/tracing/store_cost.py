"""What one store costs, in a loop that does nothing else."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from common.field_watch import build_field_watch
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.paths import BENCH
from common.process import Process
from common.stats import Spread, interleaved
from common.table import print_table

FIELD = "TracedLoop$Cell.value"
OPTIONS = {"--trace": ["--trace", FIELD], "--watch": ["--watch", "TracedLoop.cells[0].value"]}
MAX_NS = 25
MAX_BYTES = 8
TIMEOUT_S = 300


@dataclass(frozen=True)
class Case:
    tool: Literal["recording", "--trace", "--watch", "JVMTI watch"]
    objects: int
    stores: int


TRACE = Case("--trace", 1000, 60_000_000)
# A watch has a path to one object.
CASES = [
    TRACE,
    Case("--trace", 1_000_000, 15_000_000),
    Case("JVMTI watch", 1000, 3_000_000),
    Case("--watch", 1, 200_000),
]


@dataclass(frozen=True)
class Cost:
    thread_ns: float  # After warm-up.
    cpu_ns: float  # Of the whole process and its children, over the whole run.
    bytes: float


def loop_command(jdk: Jdk, objects: int, warm_up: int, timed: int, *flags: str) -> list[str]:
    class_path = jdk.compile(BENCH / "java/TracedLoop.java")
    java = [jdk.java, "-XX:+UseG1GC", "-Xms512m", "-Xmx512m", *flags, "-cp", class_path]
    return [*java, "TracedLoop", str(objects), str(warm_up), str(timed)]


class _Rig:
    def __init__(self, heapreel: Heapreel, jdk: Jdk, folder: Path) -> None:
        self._heapreel = heapreel
        self._jdk = jdk
        self._folder = folder
        self._agent = build_field_watch(jdk, folder, *FIELD.split("."))

    def extra_cost(self, case: Case) -> Cost:
        """Over a recording of the same loop."""
        base, cost = self._cost(Case("recording", case.objects, case.stores)), self._cost(case)
        return Cost(cost.thread_ns - base.thread_ns, cost.cpu_ns - base.cpu_ns, cost.bytes - base.bytes)

    def _cost(self, case: Case) -> Cost:
        recording = self._folder / "run.reel"
        agent = [self._agent] if case.tool == "JVMTI watch" else []
        options = OPTIONS.get(case.tool, [])
        java = loop_command(self._jdk, case.objects, case.stores // 5, case.stores, *agent)
        command = self._heapreel.record_command(recording, options, java)
        with Process(command, self._folder / "out", TIMEOUT_S) as process:
            usage = process.finish()
            made = int(process.reported("stores"))
            seen = int(process.reported("events")) if agent else made
            if options:
                info = self._heapreel.ask("info", recording)
                seen = info["traced_stores"] if case.tool == "--trace" else info["watches"][0]["stores"]
            if seen != made:
                raise process.failure(f"{case.tool} saw {seen} of {made} stores")
            size = sum(file.stat().st_size for file in recording.iterdir())
            shutil.rmtree(recording)
            return Cost(float(process.reported("store_ns")), usage.cpu_s * 1e9 / made, size / made)


def measure(heapreel: Heapreel, jdk: Jdk, folder: Path, rounds: int) -> bool:
    rig = _Rig(heapreel, jdk, folder)
    costs = interleaved(CASES, rounds, rig.extra_cost)

    def spread(case: Case, key: str) -> Spread:
        return Spread.of(getattr(each[case], key) for each in costs)

    keys = ("thread_ns", "cpu_ns", "bytes")
    rows = [[case.tool, f"{case.objects:,}", *(f"{spread(case, key):,.1f}" for key in keys)] for case in CASES]
    title = f"A store, beyond recording alone; the bars for --trace are {MAX_NS} ns of its thread and {MAX_BYTES} bytes"
    print_table(title, ["under", "objects, at random", "ns of its thread", "ns of all CPU", "bytes on disk"], rows)
    return spread(TRACE, "thread_ns").median <= MAX_NS and spread(TRACE, "bytes").median <= MAX_BYTES
