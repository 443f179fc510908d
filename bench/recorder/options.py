"""The command line of bench/run."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common.heapreel import Heapreel
from common.paths import BUILD
from recorder.variants import PLAIN, VARIANTS, Variant
from recorder.workloads import GROUPS, WORKLOADS, Toolchain, Workload, own_command

DESCRIPTION = """\
Measures what recording costs. Each round runs a workload once in every variant,
and each ratio is against the plain run of the same round. CPU time includes the
recorder's child, but not jcmd or the load generator. Runs must print the same
checksum. Missing Debian packages are installed, and what is built is kept in
build/bench. Use a quiet machine: with no options this takes over an hour.

Exit status: 0 fine, 1 a run or a check failed, 2 bad usage or set-up."""

EXAMPLES = """\
examples:
  bench/run --workloads real --variants record --profile
  bench/run --workloads h2 --variants record,heap-dump --memory --json h2.json
  bench/run --workloads h2,lucene,javac --verify
  bench/run --variants record,jfr -- java -jar app.jar"""


@dataclass(frozen=True)
class Options:
    workloads: list[Workload]
    variants: list[Variant]
    tools: Toolchain
    runs: int
    memory: bool
    verify: bool
    timeout_s: float
    json: Path | None
    baseline: Heapreel
    profile: bool
    writers: bool


def _parser() -> argparse.ArgumentParser:
    lines = ["workloads, with a 2 GiB heap unless stated:"]
    lines += [f"  {workload.name:19}{workload.summary}" for workload in WORKLOADS]
    lines += [f"  {name:19}= {','.join(members)}" for name, members in GROUPS.items()]
    lines += ["", "variants (idle and scaling use only plain and those that cut epochs):"]
    lines += [f"  {variant.name:19}{variant.summary}" for variant in VARIANTS]
    parser = argparse.ArgumentParser(
        prog="bench/run",
        usage="%(prog)s [options] [-- COMMAND ...]",
        description=DESCRIPTION,
        epilog="\n".join([*lines, "", EXAMPLES]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--workloads", metavar="A,B", help="default: all, or only COMMAND if there is one")
    add("--variants", metavar="A,B", help="default: all")
    add("--runs", metavar="N", type=int, default=5, help="rounds (default: 5); 0 with --memory measures only memory")
    add("--collector", choices=["G1", "Parallel", "Serial"], default="G1", help="default: G1; COMMAND keeps its own")
    add("--memory", action="store_true", help="add a run of each fixed-work workload that samples peak PSS")
    add("--profile", action="store_true", help="sample each run with perf, and give the extra CPU by part; needs root")
    add("--writers", action="store_true", help="count the changes that have a named writer; minutes for each run")
    add("--verify", action="store_true", help="time nothing: record once with --self-check and verify every used page")
    add("--json", metavar="FILE", type=Path, help="also write the figures, and every run's raw data")
    add("--heapreel", metavar="PATH", type=Path, default=BUILD / "bin/heapreel", help="default: build/bin/heapreel")
    add("--baseline", metavar="PATH", type=Path, help="another heapreel, such as the last release, to compare with")
    add("--jdk", metavar="HOME", type=Path, help="default: that of javac on PATH")
    add("--timeout", metavar="SECONDS", type=float, default=900, help="for one run (default: 900)")
    return parser


def _names(parser: argparse.ArgumentParser, what: str, text: str, known: Sequence[str]) -> list[str]:
    for name in text.split(","):
        if name not in known:
            parser.error(f"unknown {what} '{name}': choose from {', '.join(known)}")
    return text.split(",")


def parse_options() -> Options:
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    command = arguments[split + 1 :]
    parser = _parser()
    given = parser.parse_args(arguments[:split])
    if split < len(arguments) and not command:
        parser.error("no command follows --")
    if given.runs < (0 if given.memory else 1):
        parser.error("--runs must be at least 1, or 0 with --memory")
    if given.verify and (given.memory or given.variants):
        parser.error("--verify times nothing, so it takes neither --memory nor --variants")

    workloads = [] if command else [each for each in WORKLOADS if each.kind.fixed_work or not given.verify]
    if given.workloads is not None:
        names = _names(parser, "workload", given.workloads, [*(each.name for each in WORKLOADS), *GROUPS])
        chosen = {member for name in names for member in GROUPS.get(name, [name])}
        workloads = [each for each in WORKLOADS if each.name in chosen]
    if command:
        workloads.append(own_command(command))

    variants = [each for each in VARIANTS if given.baseline or not each.uses_baseline]
    if given.variants is not None:
        names = _names(parser, "variant", given.variants, [each.name for each in variants])
        variants = [each for each in variants if each is PLAIN or each.name in names]

    tools = Toolchain(given.jdk, given.collector, Heapreel(given.heapreel.absolute()))
    baseline = Heapreel((given.baseline or given.heapreel).absolute())
    return Options(
        workloads,
        variants,
        tools,
        given.runs,
        given.memory,
        given.verify,
        given.timeout,
        given.json,
        baseline,
        given.profile,
        given.writers,
    )
