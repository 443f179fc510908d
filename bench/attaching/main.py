"""bench/attach from start to end."""

import argparse

from attaching import pause, running_cost
from common.command import add_tool_options, exit_status
from common.heapreel import Heapreel
from common.procfs import describe_machine
from recorder.workloads import Toolchain

PARTS = ["pause", *running_cost.COMPARISONS]


def _run(options: argparse.Namespace) -> bool:
    tools = Toolchain(options.jdk, options.collector, Heapreel(options.heapreel.absolute()), options.size)
    tools.heapreel.require()
    print(f"{describe_machine()}; JDK {tools.jdk().version}, {options.collector}")
    verdicts = [
        pause.measure(tools, options.rounds)
        if part == "pause"
        else running_cost.measure(tools, running_cost.COMPARISONS[part], options.rounds)
        for part in options.only or PARTS
    ]
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/attach",
        description="Times the pause of attaching to a 2 GiB heap, a warm H2 that is attached to against one that is "
        "preloaded, and one that was attached to and stopped against a plain one. Exits with 1 if a bar is missed.",
    )
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--only", action="append", choices=PARTS, help="repeatable; default: all")
    parser.add_argument("--collector", choices=["G1", "Parallel", "Serial"], default="G1", help="default: %(default)s")
    parser.add_argument("--size", type=float, default=1, help="the share of H2's work to do; default: %(default)s")
    add_tool_options(parser)
    options = parser.parse_args()
    if options.rounds < 1 or options.size <= 0:
        parser.error("--rounds must be at least 1, and --size above 0")
    return exit_status(parser, lambda: _run(options))
