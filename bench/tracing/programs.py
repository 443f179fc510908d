"""scripts/trace-programs from start to end."""

import argparse
import re
import shlex
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from common.command import exit_status
from common.errors import BenchError
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.paths import BUILD, CACHE
from common.process import Process
from recorder import workloads
from recorder.workloads import Program, Toolchain

COLLECTORS = ("G1", "Parallel", "Serial")
MIN_EXACT_SHARE = 0.95
TIMEOUT_S = 600
# Tomcat's log would otherwise differ by its dates.
JVM_FLAGS = ("-Xverify:all", "-Djava.util.logging.SimpleFormatter.format=%4$s: %5$s%6$s%n")
ROW = "{:8}{:13}{:>8}{:>9}{:>9}{:>13}{:>10}{:>11}{:>9}{:>9}{:>9}  {}"
HEADER = "program,JVM,plain s,traced s,verify s,stores,lost,changes,exact,unseen,skipped".split(",")


@dataclass(frozen=True)
class Subject:
    name: str
    pattern: str
    size: float  # The share of the benchmark's work that takes 5 to 10 s when traced on 2 cores.
    prepare: Callable[[Toolchain], Program]


SUBJECTS = [
    Subject("h2", "org.h2.*", 0.04, workloads.h2),
    Subject("lucene", "org.apache.lucene.*", 0.03, workloads.lucene),
    Subject("tomcat", "org.apache.*", 0.03, workloads.tomcat_throughput),
    Subject("javac", "com.sun.tools.javac.*", 0.04, workloads.javac),
]


@dataclass(frozen=True)
class Result:
    wall_s: float
    checksum: str
    lines: frozenset[str]  # Of stdout and stderr, less the numbers and paths that differ from run to run.


def _run(program: Program, folder: Path, launcher: Sequence[str]) -> Result:
    (folder / "files").mkdir(parents=True)
    command = [*launcher, *program.command(folder / "files")]
    (folder / "command").write_text(shlex.join(command) + "\n")
    with Process(command, folder / "output", TIMEOUT_S) as process:
        phase = program.driver(process, folder, TIMEOUT_S)
        wall_s = process.finish().wall_s
        checksum = process.reported("checksum") + phase.checksum
    output = (folder / "output").read_text(errors="replace").replace(str(folder), "FOLDER")
    return Result(wall_s, checksum, frozenset(re.sub(r"\d+", "N", output).splitlines()))


class Check:
    """One program on one JDK. Its plain run, under the first collector, serves them all."""

    def __init__(self, subject: Subject, jdk: Jdk, heapreel: Heapreel, size: float) -> None:
        self._subject = subject
        self._jdk = jdk
        self._heapreel = heapreel
        self._size = size * subject.size
        self._plain: Result | None = None

    def passes(self, collector: str) -> bool:
        """Prints a row. Only the files of a failure are kept."""
        program = self._subject.prepare(Toolchain(self._jdk.home, collector, self._heapreel, self._size, JVM_FLAGS))
        folder = Path(tempfile.mkdtemp(prefix=f"trace-{self._subject.name}-", dir=CACHE))
        try:
            figures, problems = self._examine(program, folder)
        except BenchError as error:
            figures, problems = ["-"] * (len(HEADER) - 2), [str(error)]
        except KeyboardInterrupt:
            shutil.rmtree(folder)
            raise
        jvm = f"{self._jdk.major}/{collector}"
        print(ROW.format(self._subject.name, jvm, *figures, "FAILED" if problems else "ok"), flush=True)
        if problems:
            print(*(f"    {line}" for line in [*problems, f"its files are in {folder}"]), sep="\n", flush=True)
        else:
            shutil.rmtree(folder)
        return not problems

    def _examine(self, program: Program, folder: Path) -> tuple[list[str], list[str]]:
        plain = self._plain = self._plain or _run(program, folder / "plain", [])
        recording = folder / "run.reel"
        launcher = self._heapreel.record_command(recording, ["--trace", self._subject.pattern], [])
        traced = _run(program, folder / "traced", launcher)
        start = time.monotonic()
        verdict = self._heapreel.ask("verify", recording, statuses=(0, 1))
        verify_s = time.monotonic() - start
        if not (verdict["ok"] and verdict["complete"] and (trace := verdict.get("trace")) and trace["changes"]):
            raise BenchError(f"verify says {verdict}")

        problems = [f"only the traced run printed: {line}" for line in sorted(traced.lines - plain.lines)[:10]]
        if traced.checksum != plain.checksum:
            problems.append(f"its checksum is {traced.checksum}, but the plain run's is {plain.checksum}")
        share = trace["exact_changes"] / trace["changes"]
        if share < MIN_EXACT_SHARE:
            problems.append(f"too few changes have an exact writer; unexplained: {trace['unexplained']}")
        skipped = len(self._heapreel.ask("info", recording)["untraced_methods"])
        seconds = [f"{each:.1f}" for each in (plain.wall_s, traced.wall_s, verify_s)]
        counts = [f"{trace[key]:,}" for key in ("stores", "lost_stores", "changes")]
        return [*seconds, *counts, f"{share:.2%}", f"{trace['unseen_changes']:,}", str(skipped)], problems


def _all_pass(options: argparse.Namespace) -> bool:
    heapreel = Heapreel((options.heapreel or options.build / "bin/heapreel").absolute())
    heapreel.require()
    jdks = [Jdk.of_release(major) for major in options.jdks]
    print(ROW.format(*HEADER, "").rstrip(), flush=True)
    subjects = [subject for subject in SUBJECTS if subject.name in options.programs]
    checks = [Check(subject, jdk, heapreel, options.size) for jdk in jdks for subject in subjects]
    results = [check.passes(collector) for check in checks for collector in options.collectors]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return all(results)


def _list_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return text.split(",")

    return parse


def _releases(text: str) -> list[int]:
    return [int(major) for major in text.split(",")]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/trace-programs",
        description="Runs H2, Lucene, Tomcat and javac under -Xverify:all, each with its whole package traced. A run "
        "must give the plain run's checksum, print nothing new, pass verify, and have an exact writer for "
        f"{MIN_EXACT_SHARE:.0%} of the changes. On JDK 8, H2 is compiled from Debian's source, and Tomcat is 9.",
        epilog="'unseen' counts stores that found a value which no traced store had put there, and 'skipped' the "
        "methods left untraced. Exit status: 0 fine, 1 a run failed and its files were kept, 2 bad usage or set-up.",
    )
    names = [subject.name for subject in SUBJECTS]
    add = parser.add_argument
    add("--jdks", type=_releases, default="8,17,25", metavar="A,B", help="default: %(default)s")
    add("--collectors", type=_list_of(COLLECTORS), default=COLLECTORS, metavar="A,B", help="default: all three")
    add("--programs", type=_list_of(names), default=",".join(names), metavar="A,B", help="default: %(default)s")
    add("--size", type=float, default=1, metavar="FACTOR", help="of the work; the default takes 5 to 10 s a traced run")
    add("--build", type=Path, default=BUILD, metavar="DIR", help="default: build")
    add("--heapreel", type=Path, metavar="FILE", help="default: bin/heapreel in the build")
    options = parser.parse_args()
    if options.size <= 0:
        parser.error("--size must be above 0")
    # The programs are in sessions of their own, so only unwinding the stack ends them.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return exit_status(parser, lambda: _all_pass(options))
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted", file=sys.stderr)
        return 130
