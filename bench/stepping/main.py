"""bench/debugger from start to end."""

import argparse
import tempfile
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
from stepping.editor import editor_on

BAR_MS = 200
STORES_IN_A_ROW = 50
TRACE = ["--trace", "ManyObjects.Order", "--trace", "ManyObjects.Line"]


def _record(heapreel: Heapreel, jdk: Jdk, options: argparse.Namespace, recording: Path) -> None:
    class_path = jdk.compile(BENCH / "java/ManyObjects.java", [heapreel.jar()])
    heap_mb = 128 + options.objects * 100 // 2**20
    java = [jdk.java, f"-XX:+Use{options.collector}GC", f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", "-cp", class_path]
    program = ["ManyObjects", str(options.objects), str(options.marks)]
    output_of(heapreel.record_command(recording, ["--interval", "0", *TRACE], [*java, *program]))


def _steps_by_state(heapreel: Heapreel, recording: Path, last: int) -> list[float]:
    seconds = []
    with editor_on(heapreel, recording) as editor:
        for command, epochs in (("stepBack", reversed(range(last))), ("next", range(1, last + 1))):
            for epoch in epochs:
                seconds.append(editor.move(command))
                if not editor.stop["description"].startswith(f"state {epoch} "):
                    raise BenchError(f"a step to state {epoch} went to {editor.stop['description']}")
    return seconds


def _steps_by_store(heapreel: Heapreel, recording: Path, epoch: int, command: str) -> list[float]:
    """From a state into `epoch`, with an adapter that has read nothing of it yet."""
    with editor_on(heapreel, recording) as editor:
        editor.move("evaluate", expression=f"@{epoch if command == 'stepBack' else epoch - 1}")
        seconds = [editor.move(command, granularity="instruction") for _ in range(STORES_IN_A_ROW)]
        if " (was " not in editor.stop["description"]:
            raise BenchError(f"a step by store went to {editor.stop['description']}")
    return seconds


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, {options.collector}")
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "run.reel")
        _record(heapreel, jdk, options, recording)
        stores = [epoch["traced_stores"] for epoch in heapreel.ask("epochs", recording)]
        busy = [epoch for epoch, count in enumerate(stores) if count >= STORES_IN_A_ROW]
        runs = [_steps_by_store(heapreel, recording, epoch, way) for epoch in busy for way in ("stepBack", "next")]
        measured = {
            "by state": _steps_by_state(heapreel, recording, len(stores) - 1),
            "by store, the first into an epoch": [run[0] for run in runs],
            "by store, the others": [seconds for run in runs for seconds in run[1:]],
        }

    spreads = {step: Spread.of(1000 * each for each in seconds) for step, seconds in measured.items()}
    rows = [
        [step, str(len(measured[step])), f"{spread:.1f}", "met" if spread.max < BAR_MS else "MISSED"]
        for step, spread in spreads.items()
    ]
    title = f"On {options.objects:,} objects, with up to {max(stores):,} traced stores in an epoch"
    print_table(title, ["step", "steps", "milliseconds", f"each under {BAR_MS} ms"], rows, labels=1)
    return all(spread.max < BAR_MS for spread in spreads.values())


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/debugger",
        description="Times the debugger's steps by state and by store, each with the requests that an editor sends "
        "after it. Exits with 1 if a step misses the bar.",
    )
    parser.add_argument("--objects", type=int, default=20_000_000, help="in the heap; default: %(default)s")
    parser.add_argument("--marks", type=int, default=3, help="while the heap grows; default: %(default)s")
    parser.add_argument("--collector", choices=["G1", "Parallel", "Serial"], default="G1")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.objects < 100_000 or options.marks < 0:
        parser.error("--objects must be at least 100000, and --marks at least 0")
    return exit_status(parser, lambda: _run(options))
