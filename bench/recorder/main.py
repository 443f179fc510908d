"""bench/run from start to end."""

import json
import shlex
import signal
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from common.errors import BenchError, Unavailable
from common.procfs import describe_machine
from common.table import print_table
from recorder.options import Options, parse_options
from recorder.report import print_summary
from recorder.schedule import Series
from recorder.summary import Summary
from recorder.trial import Runner


def _prepare(options: Options) -> tuple[list[Series], dict[str, str]]:
    """Builds everything before anything is timed. Also returns the workloads that are skipped, with the reasons."""
    heapreel = options.tools.heapreel
    if options.verify or any(variant.record_options is not None for variant in options.variants):
        heapreel.require()
        options.baseline.require()
    runner = Runner(heapreel, options.baseline, options.timeout_s, options.profile, options.writers)
    all_series, skipped = [], {}
    for workload in options.workloads:
        try:
            all_series.append(Series(workload, workload.prepare(options.tools), runner))
        except Unavailable as reason:
            skipped[workload.name] = str(reason)
    return all_series, skipped


def _measure(series: Series, options: Options) -> None:
    if options.verify:
        series.verify()
        return
    series.time(options.variants, options.runs)
    if options.memory and series.workload.kind.fixed_work:
        series.sample_memory(options.variants)


def _setting(options: Options) -> dict[str, str]:
    setting = {"command": shlex.join(["bench/run", *sys.argv[1:]]), "machine": describe_machine()}
    if any(workload.name != "command" for workload in options.workloads):
        setting |= {"jdk": options.tools.jdk().version, "collector": options.tools.collector}
    return setting


def _write_json(path: Path, setting: dict[str, str], all_series: Sequence[Series], skipped: dict[str, str]) -> None:
    raw = {
        series.workload.name: {
            "command": list(series.program.command(Path("FOLDER"))),
            "timed": {variant.name: [asdict(trial) for trial in trials] for variant, trials in series.timed.items()},
            "verified": asdict(series.verified) if series.verified else None,
            "failures": {variant.name: reason for variant, reason in series.failures.items()},
        }
        for series in all_series
    }
    document = {**setting, **asdict(Summary.of(all_series)), "skipped": skipped, "workloads": raw}
    try:
        path.write_text(json.dumps(document, indent=1) + "\n")
    except OSError as error:
        raise BenchError(f"cannot write {path}: {error.strerror}") from error


def _print(setting: dict[str, str], all_series: Sequence[Series], skipped: dict[str, str]) -> None:
    for key, value in setting.items():
        print(f"{key}: {value}")
    print_summary(Summary.of(all_series))
    verified = [
        [series.workload.name, str(len(series.verified.epochs)), f"{series.verified.pages_checked:,}"]
        for series in all_series
        if series.verified
    ]
    print_table("Verified, with every used page checked", ["workload", "epochs", "pages"], verified, labels=1)
    for name, reason in skipped.items():
        print(f"\nSkipped {name}: {reason}")
    for series in all_series:
        for variant, reason in series.failures.items():
            print(f"\nFAILED {series.workload.name} {variant.name}: {reason}")


def _run(options: Options) -> int:
    all_series, skipped = _prepare(options)
    setting = _setting(options)
    # Written before the first run too, so that a bad path is found at once.
    if options.json:
        _write_json(options.json, setting, all_series, skipped)
    try:
        for series in all_series:
            _measure(series, options)
    finally:
        _print(setting, all_series, skipped)
        if options.json:
            _write_json(options.json, setting, all_series, skipped)
    return 1 if any(series.failures for series in all_series) else 0


def main() -> int:
    # Workloads are in sessions of their own, so only unwinding the stack ends them.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return _run(parse_options())
    except BenchError as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("bench/run: interrupted; the figures cover only the rounds that had ended", file=sys.stderr)
        return 130
