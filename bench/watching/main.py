"""bench/watch from start to end."""

import argparse
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from common.command import add_tool_options, exit_status
from common.errors import BenchError
from common.field_watch import build_field_watch
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.paths import BENCH
from common.process import Process
from common.procfs import describe_machine
from common.stats import Spread, interleaved
from common.table import print_table

WATCHED = "WatchedLoop.SETTINGS.limit"
TRACED = "WatchedLoop$Settings.limit"
RECORD_OPTIONS: dict[str, list[str]] = {"recording": [], "--watch": ["--watch", WATCHED], "--trace": ["--trace", TRACED]}
MAX_OVER_RECORDING = 1.1
MIN_UNDER_JVMTI = 50
MAX_TRACED_BESIDE_NEIGHBOUR = 1.5
TIMEOUT_S = 120


@dataclass(frozen=True)
class Case:
    loop: Literal["rare", "neighbour", "stores"]
    tool: Literal["plain", "recording", "--watch", "--trace", "JVMTI watch"]
    # Of the time asked for. The large ratios need less, and every trapped store takes room in the log.
    share: float = 1


PLAIN = Case("rare", "plain")
RECORDING = Case("rare", "recording")
WATCH = Case("rare", "--watch")
JVMTI = Case("rare", "JVMTI watch", 0.5)
NEIGHBOUR_PLAIN = Case("neighbour", "plain", 0.4)
NEIGHBOUR_TRACE = Case("neighbour", "--trace", 0.4)
NEIGHBOUR_RECORDING = Case("neighbour", "recording", 0.4)
NEIGHBOUR_WATCH = Case("neighbour", "--watch", 0.25)
STORES_RECORDING = Case("stores", "recording", 0.1)
STORES_WATCH = Case("stores", "--watch", 0.25)
CASES = [PLAIN, RECORDING, WATCH, JVMTI, NEIGHBOUR_PLAIN, NEIGHBOUR_RECORDING, NEIGHBOUR_TRACE, NEIGHBOUR_WATCH]
CASES += [STORES_RECORDING, STORES_WATCH]
LOOPS = {
    "rare": "HashMap, field written 10 times a second",
    "neighbour": "the same, next field written each step",
    "stores": "only stores to the field",
}


class Rig:
    def __init__(self, options: argparse.Namespace, jdk: Jdk, folder: Path) -> None:
        self._heapreel = Heapreel(options.heapreel)
        self._heapreel.require()
        self._seconds: tuple[float, float] = (options.warm_up, options.seconds)
        self._folder = folder
        self._agent = build_field_watch(jdk, folder, "WatchedLoop$Settings", "limit")
        class_path = jdk.compile(BENCH / "java/WatchedLoop.java")
        self._java = [jdk.java, "-XX:+UseG1GC", "-Xms512m", "-Xmx512m", "-cp", class_path]

    def step_ns(self, case: Case) -> float:
        """Runs a case once, and checks that its watch saw every store."""
        recording = self._folder / "run.reel"
        agent = [self._agent] if case.tool == "JVMTI watch" else []
        milliseconds = [str(round(1000 * seconds * case.share)) for seconds in self._seconds]
        command = [*self._java, *agent, "WatchedLoop", case.loop, *milliseconds]
        if case.tool in RECORD_OPTIONS:
            command = self._heapreel.record_command(recording, RECORD_OPTIONS[case.tool], command)
        with Process(command, self._folder / "output", TIMEOUT_S) as process:
            process.finish()
            made = int(process.reported("stores"))
            seen = int(process.reported("events")) if agent else made
            if case.tool == "--watch":
                seen = self._stores_in(recording)
            if case.tool == "--trace":
                seen = sum(epoch["traced_stores"] for epoch in self._heapreel.ask("epochs", recording))
            if seen != made:
                raise process.failure(f"the watch saw {seen} of {made} stores")
            shutil.rmtree(recording, ignore_errors=True)
            return float(process.reported("step_ns"))

    def _stores_in(self, recording: Path) -> int:
        return int(self._heapreel.ask("info", recording)["watches"][0]["stores"])


def _report(rounds: Sequence[Mapping[Case, float]]) -> bool:
    def ratio(case: Case, base: Case) -> Spread:
        return Spread.of(times[case] / times[base] for times in rounds)

    rows = [[LOOPS[case.loop], case.tool, f"{Spread.of(times[case] for times in rounds):,.1f}"] for case in CASES]
    print_table("A step of the loop after warm-up: median (range)", ["loop", "under", "ns"], rows)

    cost, gain = ratio(WATCH, RECORDING), ratio(JVMTI, WATCH)
    traced = ratio(NEIGHBOUR_TRACE, NEIGHBOUR_PLAIN)
    trap_us = Spread.of((times[STORES_WATCH] - times[STORES_RECORDING]) / 1000 for times in rounds)
    rows = [
        ["recording / plain", "", f"{ratio(RECORDING, PLAIN):.2f}"],
        ["--watch / recording", f"at most {MAX_OVER_RECORDING}", f"{cost:.2f}"],
        ["JVMTI watch / --watch", f"at least {MIN_UNDER_JVMTI}", f"{gain:.1f}"],
        ["hot neighbour: --watch / recording", "", f"{ratio(NEIGHBOUR_WATCH, NEIGHBOUR_RECORDING):.0f}"],
        ["hot neighbour: --trace / plain", f"at most {MAX_TRACED_BESIDE_NEIGHBOUR}", f"{traced:.2f}"],
        ["a trapped store, in microseconds", "", f"{trap_us:.1f}"],
    ]
    print_table("Within each round: median (range)", ["figure", "bar", "measured"], rows)
    is_watch_cheap = cost.median <= MAX_OVER_RECORDING and gain.median >= MIN_UNDER_JVMTI
    return is_watch_cheap and traced.median <= MAX_TRACED_BESIDE_NEIGHBOUR


def _run(options: argparse.Namespace) -> bool:
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, G1")
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(options, jdk, Path(folder))
        return _report(interleaved(CASES, options.rounds, rig.step_ns))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/watch",
        description="Times a compiled loop after warm-up: plain, recorded, with --watch and with a JVMTI field watch. "
        f"Exits with 1 if --watch on a rarely written field takes over {MAX_OVER_RECORDING} times as long as "
        f"recording, or is not {MIN_UNDER_JVMTI} times as fast as the JVMTI watch, or if --trace beside a hot "
        f"neighbour takes over {MAX_TRACED_BESIDE_NEIGHBOUR} times as long as the plain run.",
    )
    parser.add_argument("--rounds", type=int, default=5, help="of all cases; default: %(default)s")
    parser.add_argument("--warm-up", type=float, default=2, metavar="SECONDS", help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=3, help="timed, in the main cases; default: %(default)s")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.rounds < 1 or not (0 <= options.warm_up <= 50 and 0 < options.seconds <= 50):
        parser.error("--rounds must be at least 1, and --warm-up and --seconds at most 50")
    return exit_status(parser, lambda: _run(options))
