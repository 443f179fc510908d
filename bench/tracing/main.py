"""bench/trace from start to end."""

import argparse
import tempfile
from pathlib import Path

from common.command import add_tool_options, exit_status
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.procfs import describe_machine
from tracing import engine_cost, history_cost, store_cost

PARTS = {"store": store_cost.measure, "engine": engine_cost.measure, "history": history_cost.measure}


def _run(options: argparse.Namespace) -> bool:
    heapreel = Heapreel(options.heapreel)
    heapreel.require()
    jdk = Jdk.find(options.jdk)
    print(f"{describe_machine()}; JDK {jdk.version}, G1")
    with tempfile.TemporaryDirectory() as folder:
        met = [PARTS[part](heapreel, jdk, Path(folder), options.rounds) for part in options.only or PARTS]
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/trace",
        description="Times a traced store beside a JVMTI field watch and --watch, H2 with one field and with all of it "
        "traced, and the history of one object in a long trace. Exits with 1 if a median misses the bar beside it.",
    )
    parser.add_argument("--rounds", type=int, default=5, help="of all cases; default: %(default)s")
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated; default: all")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return exit_status(parser, lambda: _run(options))
