"""What the benchmarks' command lines share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from common.errors import BenchError
from common.paths import BUILD


def add_tool_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jdk", metavar="HOME", type=Path, help="default: that of javac on PATH")
    parser.add_argument("--heapreel", metavar="FILE", type=Path, default=BUILD / "bin/heapreel")


def exit_status(parser: argparse.ArgumentParser, meets_bars: Callable[[], bool]) -> int:
    try:
        return 0 if meets_bars() else 1
    except BenchError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
