"""bench/marks from start to end."""

import argparse
import tempfile
from pathlib import Path

from common.command import add_tool_options, exit_status
from common.heapreel import Heapreel
from common.procfs import describe_machine
from marking import option_cost, suite_cost
from recorder.workloads import WORKLOADS, Toolchain

PARTS = ["tests", *option_cost.ADDITIONS]
PROGRAMS = ["h2", "lucene", "javac", "xalan", "rhino"]


def _run(options: argparse.Namespace) -> bool:
    tools = Toolchain(options.jdk, "G1", Heapreel(options.heapreel.absolute()), options.size)
    tools.heapreel.require()
    print(f"{describe_machine()}; JDK {tools.jdk().version}, G1")
    workload = next(each for each in WORKLOADS if each.name == options.workload)
    verdicts = []
    for part in options.only or PARTS:
        if part in option_cost.ADDITIONS:
            verdicts.append(option_cost.measure(tools, workload, option_cost.ADDITIONS[part], options.rounds))
            continue
        with tempfile.TemporaryDirectory() as folder:
            verdicts.append(suite_cost.measure(tools.heapreel, tools.jdk(), options.rounds, Path(folder)))
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/marks",
        description="Times a JUnit suite with --tests, and a real program with --mark-on-throw of a class that it never "
        "throws and with --allocations. Exits with 1 if one of them costs more than its bar.",
    )
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--only", action="append", choices=PARTS, help="repeatable; default: all")
    parser.add_argument("--workload", choices=PROGRAMS, default="h2", help="default: %(default)s")
    parser.add_argument("--size", type=float, default=1, help="the share of its work to do; default: %(default)s")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.rounds < 1 or options.size <= 0:
        parser.error("--rounds must be at least 1, and --size above 0")
    return exit_status(parser, lambda: _run(options))
