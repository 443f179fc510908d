"""What tracing costs a database engine."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from common.errors import BenchError
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.process import Process, Usage
from common.stats import Spread, interleaved
from common.table import print_table
from recorder import workloads

FIELD = "org.h2.engine.SessionLocal.currentCommand"  # Every statement stores to it.
ENGINE = "org.h2.*"
MAX_FIELD_OVER_RECORDING = 1.1
MAX_ENGINE_OVER_PLAIN = 3
TIMEOUT_S = 900
OPTIONS: dict[str, list[str] | None] = {
    "plain": None,
    "recording": [],
    FIELD: ["--trace", FIELD],
    ENGINE: ["--trace", ENGINE],
}


@dataclass(frozen=True)
class _Run:
    usage: Usage
    checksum: str
    stores: int
    bytes: int


def measure(heapreel: Heapreel, jdk: Jdk, folder: Path, rounds: int) -> bool:
    java = workloads.h2(workloads.Toolchain(jdk.home, "G1", heapreel)).command(folder)
    recording = folder / "run.reel"

    def run(name: str) -> _Run:
        options = OPTIONS[name]
        command = java if options is None else heapreel.record_command(recording, options, java)
        with Process(command, folder / "out", TIMEOUT_S) as process:
            usage, checksum = process.finish(), process.reported("checksum")
        if options is None:
            return _Run(usage, checksum, 0, 0)
        info = heapreel.ask("info", recording)
        if options and (info["lost_stores"] or not info["traced_stores"]):
            raise BenchError(f"--trace {name} logged {info['traced_stores']} stores and lost {info['lost_stores']}")
        size = sum(file.stat().st_size for file in recording.iterdir())
        shutil.rmtree(recording)
        return _Run(usage, checksum, info.get("traced_stores", 0), size)

    results = interleaved(list(OPTIONS), rounds, run)
    if len({each.checksum for runs in results for each in runs.values()}) != 1:
        raise BenchError("H2's checksum differs between runs")

    def ratio(name: str, base: str, key: str = "wall_s") -> Spread:
        return Spread.of(getattr(runs[name].usage, key) / getattr(runs[base].usage, key) for runs in results)

    def row(name: str, base: str, bar: str) -> list[str]:
        last = results[-1][name]
        ratios = [f"{ratio(name, base, key):.2f}" for key in ("wall_s", "cpu_s")]
        return [f"{name} / {base}", bar, *ratios, f"{last.stores:,}", f"{last.bytes / 1e6:,.0f}"]

    rows = [
        row("recording", "plain", ""),
        row(FIELD, "recording", f"at most {MAX_FIELD_OVER_RECORDING}"),
        row(ENGINE, "plain", f"at most {MAX_ENGINE_OVER_PLAIN}"),
    ]
    print_table("H2, within each round: median (range)", ["figure", "bar", "wall", "CPU", "stores", "MB"], rows)
    return (
        ratio(FIELD, "recording").median <= MAX_FIELD_OVER_RECORDING
        and ratio(ENGINE, "plain").median <= MAX_ENGINE_OVER_PLAIN
    )
