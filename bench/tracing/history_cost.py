"""How long it takes to find one object's stores among very many."""

import json
import shutil
from pathlib import Path

from common.errors import BenchError
from common.heapreel import Heapreel
from common.jdk import Jdk
from common.process import output_of
from common.stats import Spread
from common.table import print_table
from reader.terminal_run import run_at_terminal
from tracing.store_cost import FIELD, loop_command

OBJECTS = 100_000
STORES = 100_000_000
MAX_SECONDS = 2
MAX_MIB = 1024


def measure(heapreel: Heapreel, jdk: Jdk, folder: Path, rounds: int) -> bool:
    recording = folder / "run.reel"
    output_of(heapreel.record_command(recording, ["--trace", FIELD], loop_command(jdk, OBJECTS, 1, STORES - OBJECTS)))
    paths = [f"TracedLoop.cells[{OBJECTS * (2 * number + 1) // (2 * rounds)}].value" for number in range(rounds)]
    runs = [run_at_terminal([str(heapreel.program), "history", str(recording), path, "--json"]) for path in paths]
    shutil.rmtree(recording)
    for run in runs:
        if (found := sum(entry["source"] == "trace" for entry in json.loads(run.output))) != STORES // OBJECTS:
            raise BenchError(f"history gave {found} of an object's {STORES // OBJECTS} stores")

    seconds, mib = Spread.of(run.wall_s for run in runs), Spread.of(run.peak_bytes / 2**20 for run in runs)
    rows = [["seconds", f"under {MAX_SECONDS}", f"{seconds:.2f}"], ["MiB", f"under {MAX_MIB}", f"{mib:.0f}"]]
    title = f"One object's history, of {STORES:,} stores to {OBJECTS:,} objects at random: median (range)"
    print_table(title, ["figure", "bar", "measured"], rows)
    return seconds.median < MAX_SECONDS and mib.median < MAX_MIB
