"""bench/epochs from start to end."""

import argparse
import json
import tempfile
from collections.abc import Sequence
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
from reader.terminal_run import run_at_terminal

SHORT = 20
BAR = 2
# A reader looks furthest back from the epoch just before a directory, which every 32nd has.
DIRECTORY_PERIOD = 32


def _record(heapreel: Heapreel, jdk: Jdk, epochs: int, folder: Path) -> Path:
    recording = folder / f"{epochs}.reel"
    class_path = jdk.compile(BENCH / "java/ManyEpochs.java", [heapreel.jar()])
    java = [jdk.java, "-XX:+UseG1GC", "-Xms2g", "-Xmx2g", "-cp", class_path, "ManyEpochs", str(epochs)]
    output_of(heapreel.record_command(recording, ["--interval", "0"], java))
    return recording


def _time_get(heapreel: Heapreel, state: str) -> float:
    trial = run_at_terminal([str(heapreel.program), "get", state, "ManyEpochs.oldest[0]", "--json"])
    if json.loads(trial.output)["value"] != "unchanged":
        raise BenchError(f"get gave a wrong answer for {state}")
    return trial.wall_s


def _measure(heapreel: Heapreel, states: Sequence[str], runs: int) -> list[Spread]:
    rounds = [[_time_get(heapreel, state) for state in states] for _ in range(runs)]
    return [Spread.of(1000 * seconds for seconds in column) for column in zip(*rounds, strict=True)]


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, G1")
    count: int = options.epochs
    furthest = count - count % DIRECTORY_PERIOD - 1
    asked = [(SHORT, SHORT), *((count, epoch) for epoch in sorted({1, count // 4, count // 2, furthest, count}))]
    with tempfile.TemporaryDirectory() as folder:
        recordings = {length: _record(heapreel, jdk, length, Path(folder)) for length in (SHORT, count)}
        times = _measure(heapreel, [f"{recordings[length]}@{epoch}" for length, epoch in asked], options.runs)

    ratios = [time.median / times[0].median for time in times]
    rows = [
        [f"{length:,}", f"{epoch:,}", f"{time:.1f}", f"{ratio:.2f}"]
        for (length, epoch), time, ratio in zip(asked, times, ratios, strict=True)
    ]
    print_table("get, of a value that only epoch 1 stored", ["epochs", "asked at", "ms", "ratio"], rows, labels=0)
    return max(ratios) <= BAR


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/epochs",
        description=f"Times get in a long recording against one of {SHORT} epochs. "
        f"Exits with 1 if it ever takes over {BAR} times as long.",
    )
    parser.add_argument("--epochs", type=int, default=2000, help="in the long recording; default: %(default)s")
    parser.add_argument("--runs", type=int, default=30, help="at each epoch; default: %(default)s")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.epochs < 2 * DIRECTORY_PERIOD or options.runs < 1:
        parser.error(f"--epochs must be at least {2 * DIRECTORY_PERIOD}, and --runs at least 1")
    return exit_status(parser, lambda: _run(options))
