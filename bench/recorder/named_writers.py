"""How many of the changes between two states have a named writer."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from common.errors import BenchError
from common.heapreel import Heapreel


@dataclass(frozen=True)
class NamedWriters:
    changes: int = 0
    named: int = 0


def count_named_writers(heapreel: Heapreel, recording: Path, epochs: int) -> NamedWriters:
    """Over all epochs, since a few of them hold most of the changes."""
    changes = named = 0
    for epoch in range(1, epochs):
        states = [f"{recording}@{epoch - 1}", f"{recording}@{epoch}"]
        command = [str(heapreel.program), "diff", *states, "--limit", "0", "--json"]
        # There can be gigabytes of them, one to a line.
        with subprocess.Popen(command, stdout=subprocess.PIPE) as diff:
            assert diff.stdout is not None
            for line in diff.stdout:
                if line.startswith(b'  {"path":'):
                    changes += 1
                    named += json.loads(line.rstrip(b",\n"))["writer"] is not None
        if diff.returncode not in (0, 1):
            raise BenchError(f"heapreel diff ended with status {diff.returncode}")
    return NamedWriters(changes, named)
