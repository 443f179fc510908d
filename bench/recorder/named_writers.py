"""How many of the changes between two states have a named writer."""

import json
from dataclasses import dataclass
from pathlib import Path

from common.heapreel import Heapreel
from common.process import output_of

SAMPLED_EPOCHS = 6


@dataclass(frozen=True)
class NamedWriters:
    changes: int = 0
    named: int = 0


def count_named_writers(heapreel: Heapreel, recording: Path, epochs: int) -> NamedWriters:
    """Over a few epochs that are evenly spread, since each takes seconds."""
    changes = named = 0
    for epoch in sorted({1 + (epochs - 1) * (2 * step + 1) // (2 * SAMPLED_EPOCHS) for step in range(SAMPLED_EPOCHS)}):
        states = [f"{recording}@{epoch - 1}", f"{recording}@{epoch}"]
        diff = json.loads(output_of([str(heapreel.program), "diff", *states, "--limit", "0", "--json"], (0, 1)))
        changes += len(diff["changes"])
        named += sum(change["writer"] is not None for change in diff["changes"])
    return NamedWriters(changes, named)
