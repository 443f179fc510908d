"""What --tests adds to each test."""

import shutil
from pathlib import Path

from common.errors import BenchError
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.packages import debian_jar
from common.paths import BENCH
from common.process import Process
from common.stats import Spread, interleaved
from common.table import print_table

TESTS = 500
MAX_MS_A_TEST = 20
TIMEOUT_S = 300


def measure(heapreel: Heapreel, jdk: Jdk, rounds: int, folder: Path) -> bool:
    jars = [debian_jar("junit4", "junit4.jar"), debian_jar("junit4", "hamcrest.jar")]
    class_path = jdk.compile(BENCH / "java/ManyTests.java", jars)
    suite = [jdk.java, "-XX:+UseG1GC", "-Xms512m", "-Xmx512m", f"-Dtests={TESTS}", "-cp", class_path]
    suite += ["org.junit.runner.JUnitCore", "ManyTests"]
    recording = folder / "tests.reel"

    def seconds_of(command: list[str]) -> float:
        with Process(command, folder / "output", TIMEOUT_S) as process:
            return process.finish().wall_s

    def run(is_recorded: bool) -> float:
        if not is_recorded:
            return seconds_of(suite)
        shutil.rmtree(recording, ignore_errors=True)
        return seconds_of(heapreel.record_command(recording, ["--tests"], suite))

    times = interleaved([False, True], rounds, run)
    if sum(len(epoch.marks) for epoch in heapreel.epochs(recording)) != 2 * TESTS:
        raise BenchError("the recording lacks some of its marks")
    reading_s = seconds_of([str(heapreel.program), "pollution", str(recording)])
    added = Spread.of((each[True] - each[False]) * 1000 / TESTS for each in times)
    rows = [
        ["--tests against the plain run, ms a test", f"at most {MAX_MS_A_TEST}", f"{added:.1f}"],
        ["pollution of the last, s", "", f"{reading_s:.1f}"],
    ]
    print_table(f"{TESTS} tests beside 256 MiB of static state: median (range)", ["figure", "bar", "measured"], rows)
    return added.median <= MAX_MS_A_TEST
